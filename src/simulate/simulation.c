#include "simulate/simulation.h"

#include "base/hash.h"
#include "gate/search.h"
#include "gate/series.h"
#include "gate/wording.h"
#include "simulate/decisions.h"
#include "simulate/recording.h"

enum { STORMS_KEPT = 100, ANNOUNCEMENTS_KEPT = 1000, SOURCES_KEPT = 50, HISTORY_STEPS = 16384 };

static const weir_time FIRST_PROGRESS = 500 * MILLISECOND;
static const weir_time PROGRESS_INTERVAL = 200 * MILLISECOND;

/* Fixed, so that a run can be repeated exactly. */
static const uint64_t SECRET = 0x77656972;

struct feed {
    struct recording *recording;
    size_t index;
    const struct recorded *next;
    size_t left;
};

struct spreading {
    weir_time second;
    int64_t count;
    int64_t previous_count;
};

struct simulation {
    const struct simulation_request *request;
    struct gate *gate;
    struct gate_reader *reader;
    struct decisions *decisions;
    size_t input; /* whose events are in the reader */
    bool has_started;
    weir_time first;
    weir_time last;
    weir_time next_tick;
    struct spreading spreading;
    weir_time next_progress; /* on the real clock */

    struct tally tally;
    uint64_t unstamped;
    uint64_t misfits;
    uint64_t incomplete;
    GHashTable *sources;
    GArray *storms; /* the largest */
    json_t *announcements;
    struct series *history; /* NULL unless for a report */
};

static void on_judged(struct event *events, size_t count, void *context) {
    struct simulation *simulation = context;
    tally_add(&simulation->tally, events, count);
    size_t most_sources = simulation->request->settings->engine.max_sources;
    for (size_t i = 0; i < count && g_hash_table_size(simulation->sources) < most_sources; i++)
        if (!(events[i].flags & EVENT_CONTROL))
            g_hash_table_add(simulation->sources, GSIZE_TO_POINTER(hash_text(events[i].source, 0)));
    if (simulation->decisions)
        decisions_add(simulation->decisions, simulation->input, events, count);
    const struct simulation_request *request = simulation->request;
    if (request->watch)
        request->watch(events, count, simulation->gate, request->watch_context);
}

static void on_announcement(const struct announcement *announcement, void *context) {
    const struct simulation *simulation = context;
    if (json_array_size(simulation->announcements) == ANNOUNCEMENTS_KEPT)
        return;
    json_t *entry = json_pack("{so ss ss}", "time", json_from_time(announcement->wall), "event",
                              announcement->topic, "message", announcement->sentence);
    json_object_update(entry, announcement->facts);
    json_array_append_new(simulation->announcements, entry);
}

static void on_release(struct event *event, void *context) {
    (void)event, (void)context; /* it is sent nowhere, and the fold's announcement tells of it */
}

static int by_rejected_descending(const void *left, const void *right) {
    uint64_t a = ((const struct weir_storm *)left)->total.rejected;
    uint64_t b = ((const struct weir_storm *)right)->total.rejected;
    return (a < b) - (a > b);
}

static void keep_largest_storms(GArray *storms) {
    g_array_sort(storms, by_rejected_descending);
    g_array_set_size(storms, MIN(storms->len, STORMS_KEPT));
}

static void on_notice(enum weir_phase phase, const struct weir_storm *storm, void *context) {
    const struct simulation *simulation = context;
    if (phase == WEIR_STORM_END)
        g_array_append_vals(simulation->storms, storm, 1);
    if (simulation->storms->len >= 2 * STORMS_KEPT)
        keep_largest_storms(simulation->storms);
}

static void tick(struct simulation *simulation, weir_time now, bool last) {
    gate_flush(simulation->reader);
    gate_tick(simulation->gate, (struct moment){now, now}, last,
              &(struct gate_voice){on_announcement, on_release, on_notice, simulation});
    /* Events of the last instant get a second of their own, as they would from one-second stamps.
     */
    if (simulation->history)
        series_follow(simulation->history, last ? simulation->next_tick : now, &simulation->tally);
}

/* Ticks each second as the relay does, but skips a silence once no storm or fold is left in it. */
static void advance_to(struct simulation *simulation, weir_time now) {
    if (!simulation->has_started) {
        simulation->has_started = true;
        simulation->first = now;
        simulation->next_tick = now + WEIR_SECOND;
        if (simulation->request->for_report)
            simulation->history = series_new(now, WEIR_SECOND, HISTORY_STEPS, SERIES_COARSENS);
    }
    while (simulation->next_tick <= now) {
        tick(simulation, simulation->next_tick, false);
        weir_time skipped = gate_is_quiet(simulation->gate) ? now - simulation->next_tick : 0;
        simulation->next_tick += MAX(skipped / WEIR_SECOND, 1) * WEIR_SECOND;
        if (simulation->history && skipped >= 2 * WEIR_SECOND)
            series_follow(simulation->history, simulation->next_tick - WEIR_SECOND,
                          &simulation->tally);
    }
    simulation->last = now;
}

/* A budget is shared among events as they arrive, which one-second stamps do not tell. So they are
 * spread over their second, at the rate of the second before. */
static weir_time spread(struct spreading *spreading, weir_time time) {
    if (time != spreading->second) {
        spreading->previous_count = time == spreading->second + WEIR_SECOND ? spreading->count : 0;
        spreading->second = time;
        spreading->count = 0;
    }
    weir_time place = spreading->count++;
    if (time % WEIR_SECOND || !spreading->previous_count)
        return time;
    return time + MIN(place * WEIR_SECOND / spreading->previous_count, WEIR_SECOND - 1);
}

static int earliest_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct feed *a = left;
    const struct feed *b = right;
    if (a->next->time.monotonic != b->next->time.monotonic)
        return a->next->time.monotonic < b->next->time.monotonic ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool refill(struct feed *feed, GError **error) {
    return feed->left || feed->recording->read(feed->recording, &feed->next, &feed->left, error);
}

/* Plays the feed's messages in hand, for as long as they come before the rival's. */
static void play(struct simulation *simulation, struct feed *feed, const struct feed *rival) {
    simulation->input = feed->index;
    for (; feed->left && (!rival || earliest_first(feed, rival, NULL) < 0);
         feed->left--, feed->next++) {
        advance_to(simulation, feed->next->time.monotonic);
        struct moment time = feed->next->time;
        if (simulation->request->settings->engine.budget.rate > 0)
            time.monotonic = spread(&simulation->spreading, time.monotonic);
        gate_read(simulation->reader, &feed->next->message, 1, time);
    }
    gate_flush(simulation->reader);
}

static void tell_progress(struct simulation *simulation, const struct feed *feeds, size_t count) {
    weir_time now = clock_read(CLOCK_MONOTONIC_COARSE);
    if (now < simulation->next_progress)
        return;
    simulation->next_progress = now + PROGRESS_INTERVAL;
    double done = 0;
    double size = 0;
    for (size_t i = 0; i < count; i++) {
        done += (double)recording_position(feeds[i].recording);
        size += (double)feeds[i].recording->size;
    }
    simulation->request->progress(&(struct simulation_progress){
        tally_received(&simulation->tally), simulation->last, size > 0 ? done / size : -1});
}

static bool play_merged(struct simulation *simulation, struct feed *feeds, size_t count,
                        GError **error) {
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (!refill(&feeds[i], error))
            return false;
        if (feeds[i].left)
            g_sequence_insert_sorted(queue, &feeds[i], earliest_first, NULL);
    }
    while (!g_sequence_is_empty(queue)) {
        GSequenceIter *first = g_sequence_get_begin_iter(queue);
        GSequenceIter *second = g_sequence_iter_next(first);
        struct feed *feed = g_sequence_get(first);
        play(simulation, feed, g_sequence_iter_is_end(second) ? NULL : g_sequence_get(second));
        if (simulation->request->progress)
            tell_progress(simulation, feeds, count);
        if (!refill(feed, error))
            return false;
        if (feed->left)
            g_sequence_sort_changed(first, earliest_first, NULL);
        else
            g_sequence_remove(first);
    }
    tick(simulation, simulation->last, true);
    return true;
}

static bool play_inputs(struct simulation *simulation, GError **error) {
    const struct simulation_request *request = simulation->request;
    const struct format *format = request->settings->format;
    void *decoder = format->new_decoder(request->settings->format_settings);
    size_t count = g_strv_length((char **)request->inputs);
    g_autofree struct feed *feeds = g_new0(struct feed, count);
    size_t opened = 0;
    for (; opened < count; opened++) {
        feeds[opened].index = opened;
        feeds[opened].recording = recording_open(request->inputs[opened], format, decoder,
                                                 request->max_event_size, error);
        if (!feeds[opened].recording)
            break;
    }
    bool played = opened == count;
    if (played && request->decisions_path)
        played = (simulation->decisions = decisions_open(request->decisions_path, count, error));
    played = played && play_merged(simulation, feeds, count, error);
    if (simulation->decisions)
        played &= decisions_close(simulation->decisions, played ? error : NULL);
    for (size_t i = 0; i < opened; i++) {
        simulation->unstamped += feeds[i].recording->unstamped;
        simulation->misfits += feeds[i].recording->misfits;
        simulation->incomplete += feeds[i].recording->incomplete;
        feeds[i].recording->close(feeds[i].recording);
    }
    format->free_decoder(decoder);
    return played;
}

static void add_for_report(const struct simulation *simulation, json_t *summary) {
    struct ranking *ranking = ranking_new(BY_REJECTED, SOURCES_KEPT);
    ranking_add(ranking, simulation->gate, simulation->request->settings,
                &(struct source_query){0});
    g_autoptr(json_t) ranked = ranking_finish(ranking);
    json_object_set(summary, "top_sources", json_object_get(ranked, "sources"));
    json_object_set_new(summary, "history",
                        series_json(simulation->history, (struct moment){0, 0}, G_MAXDOUBLE));
}

static json_t *summarise(struct simulation *simulation) {
    const struct gate_settings *settings = simulation->request->settings;
    struct weir_totals totals = weir_totals(gate_lock(simulation->gate));
    gate_unlock(simulation->gate);
    keep_largest_storms(simulation->storms);
    json_t *storms = json_array();
    for (size_t i = 0; i < simulation->storms->len; i++)
        json_array_append_new(
            storms, storm_facts(settings, &g_array_index(simulation->storms, struct weir_storm, i),
                                (struct moment){0, 0}));
    json_t *summary = tally_json(&simulation->tally);
    json_object_update_new(
        summary,
        json_pack("{sI sI ss so so sI sI so sO}", "sources",
                  (json_int_t)g_hash_table_size(simulation->sources), "storms",
                  (json_int_t)totals.storms, "format", settings->format->name, "start",
                  simulation->has_started ? json_from_time(simulation->first) : json_null(),
                  "seconds", json_from_rate(in_seconds(simulation->last - simulation->first)),
                  "without_time", (json_int_t)simulation->unstamped, "time_not_believed",
                  (json_int_t)simulation->misfits, "largest_storms", storms, "announcements",
                  simulation->announcements));
    json_object_set_new(summary, "incomplete", json_integer((json_int_t)simulation->incomplete));
    if (simulation->history)
        add_for_report(simulation, summary);
    return summary;
}

json_t *simulate(const struct simulation_request *request, GError **error) {
    struct gate *gate = gate_new(request->settings, SECRET, error);
    if (!gate)
        return NULL;
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) storms = g_array_new(FALSE, FALSE, sizeof(struct weir_storm));
    g_autoptr(json_t) announcements = json_array();
    struct simulation simulation = {.request = request,
                                    .gate = gate,
                                    .next_progress = clock_monotonic() + FIRST_PROGRESS,
                                    .sources = sources,
                                    .storms = storms,
                                    .announcements = announcements};
    simulation.reader = gate_reader_new(gate, on_judged, &simulation);
    json_t *summary = play_inputs(&simulation, error) ? summarise(&simulation) : NULL;
    gate_reader_free(simulation.reader);
    series_free(simulation.history);
    gate_free(gate);
    return summary;
}
