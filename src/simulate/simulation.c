#include "simulate/simulation.h"

#include "gate/series.h"
#include "simulate/decisions.h"
#include "simulate/outcome.h"

enum { HISTORY_STEPS = 16384 };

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
    weir_time next_tick;
    struct spreading spreading;
    weir_time next_progress; /* on the real clock */
    struct outcome outcome;
};

static void on_judged(struct event *events, size_t count, void *context) {
    struct simulation *simulation = context;
    outcome_add(&simulation->outcome, events, count);
    if (simulation->decisions)
        decisions_add(simulation->decisions, simulation->input, events, count);
    const struct simulation_request *request = simulation->request;
    if (request->watch)
        request->watch(events, count, simulation->gate, request->watch_context);
}

static void follow_history(struct outcome *outcome, weir_time now) {
    if (outcome->history)
        series_follow(outcome->history, now, &outcome->tally);
}

static void tick(struct simulation *simulation, weir_time now, bool last) {
    struct gate_voice voice = outcome_voice(&simulation->outcome);
    gate_flush(simulation->reader);
    gate_tick(simulation->gate, (struct moment){now, now}, last, &voice);
    /* Events of the last instant get a second of their own, as from one-second stamps. */
    follow_history(&simulation->outcome, last ? simulation->next_tick : now);
}

/* Ticks each second as the relay does, but skips a silence once no storm or fold is left in it. */
static void advance_to(struct simulation *simulation, weir_time now) {
    struct outcome *outcome = &simulation->outcome;
    if (!outcome->has_started) {
        outcome->has_started = true;
        outcome->first = now;
        simulation->next_tick = now + WEIR_SECOND;
        if (simulation->request->for_report)
            outcome->history = series_new(now, WEIR_SECOND, HISTORY_STEPS, SERIES_COARSENS);
    }
    while (simulation->next_tick <= now) {
        tick(simulation, simulation->next_tick, false);
        weir_time skipped = gate_is_quiet(simulation->gate) ? now - simulation->next_tick : 0;
        simulation->next_tick += MAX(skipped / WEIR_SECOND, 1) * WEIR_SECOND;
        if (skipped >= 2 * WEIR_SECOND)
            follow_history(outcome, simulation->next_tick - WEIR_SECOND);
    }
    outcome->last = now;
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
    /* Inputs that take turns share a batch, unless its decisions must be told apart. */
    if (!feed->left || simulation->decisions)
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
    simulation->request->progress(
        &(struct simulation_progress){tally_received(&simulation->outcome.tally),
                                      simulation->outcome.last, size > 0 ? done / size : -1});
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
    tick(simulation, simulation->outcome.last, true);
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
        struct flaws found = feeds[i].recording->flaws;
        simulation->outcome.flaws.unstamped += found.unstamped;
        simulation->outcome.flaws.misfits += found.misfits;
        simulation->outcome.flaws.incomplete += found.incomplete;
        feeds[i].recording->close(feeds[i].recording);
    }
    format->free_decoder(decoder);
    return played;
}

json_t *simulate(const struct simulation_request *request, GError **error) {
    struct gate *gate = gate_new(request->settings, SECRET, error);
    if (!gate)
        return NULL;
    struct simulation simulation = {request, gate,
                                    .next_progress = clock_monotonic() + FIRST_PROGRESS};
    outcome_init(&simulation.outcome, request->settings);
    simulation.reader = gate_reader_new(gate, on_judged, &simulation);
    json_t *summary =
        play_inputs(&simulation, error) ? outcome_summary(&simulation.outcome, gate) : NULL;
    gate_reader_free(simulation.reader);
    outcome_destroy(&simulation.outcome);
    gate_free(gate);
    return summary;
}
