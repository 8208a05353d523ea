#include "cli/replay.h"

#include "cli/alarm_history.h"
#include "cli/cli.h"
#include "cli/courier.h"
#include "cli/spool_filter.h"
#include "relay/settings.h"
#include "spool/replay_ledger.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { USUAL_RATE = 10000, BATCHES_A_SECOND = 20, LARGEST_BATCH = 256 * 1024 };

/* What no output can be given, and what the other outputs already have. */
static const uint32_t UNSOUND = 1U << WEIR_OVERSIZE | 1U << WEIR_MALFORMED | 1U << WEIR_AUTH_FAILED;
static const uint32_t ONLY_ON_REQUEST = 1U << WEIR_REFUSED_DOWNSTREAM;

struct replaying {
    struct spool_filter filter;
    struct browse browse;
    double rate;
    struct courier *courier;
    const char *pipeline;
    struct replay_ledger *ledger;
    struct alarm_history *history;
    struct block *batch;
    GArray *places;
    weir_time due;
    weir_time next_progress;
    uint64_t sent;
    uint64_t outdated;
    uint64_t sent_before;
    GError *error;
};

static void show_progress(struct replaying *replaying) {
    bool on_terminal = isatty(STDERR_FILENO);
    if (clock_monotonic() < replaying->next_progress)
        return;
    replaying->next_progress = clock_monotonic() + (on_terminal ? 1 : 10) * WEIR_SECOND;
    char time[RFC3339_SIZE];
    timestamp_format(replaying->batch->summary.last_wall, time);
    fprintf(stderr, "%s: %s events replayed, up to %s%s", replaying->pipeline,
            as_count((double)replaying->sent).text, time, on_terminal ? "\r" : "\n");
}

/* Ctrl-C waits until the batch is noted, so that an interruption repeats nothing. */
static bool send_and_note(struct replaying *replaying) {
    sigset_t stopping;
    sigset_t before;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    enum courier_result result;
    do {
        pthread_sigmask(SIG_BLOCK, &stopping, &before);
        result = courier_send(replaying->courier, replaying->pipeline,
                              buffer_text(&replaying->batch->records), &replaying->error);
        if (result == COURIER_SENT &&
            !replay_ledger_add(replaying->ledger, (struct place *)replaying->places->data,
                               replaying->places->len, &replaying->error))
            result = COURIER_FAILED;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        if (result == COURIER_NO_ROOM)
            g_usleep(G_USEC_PER_SEC / BATCHES_A_SECOND);
    } while (result == COURIER_NO_ROOM);
    return result == COURIER_SENT;
}

static bool send_batch(struct replaying *replaying) {
    size_t count = replaying->places->len;
    if (!count)
        return true;
    struct timespec until = as_timespec(replaying->due);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    replaying->due = clock_monotonic() + (weir_time)((double)count / replaying->rate * WEIR_SECOND);
    if (!send_and_note(replaying))
        return false;
    replaying->sent += count;
    show_progress(replaying);
    block_clear(replaying->batch);
    g_array_set_size(replaying->places, 0);
    return true;
}

static bool visit(const struct event *event, const char *output, void *context) {
    (void)output;
    struct replaying *replaying = context;
    if (!spool_filter_matches(&replaying->filter, event))
        return true;
    if (replay_ledger_has(replaying->ledger, replaying->browse.place)) {
        replaying->sent_before++;
    } else if (alarm_history_outdates(replaying->history, event)) {
        replaying->outdated++;
    } else {
        block_add(replaying->batch, event);
        g_array_append_val(replaying->places, replaying->browse.place);
    }
    bool is_full = replaying->places->len >= replaying->rate / BATCHES_A_SECOND ||
                   replaying->batch->records.size >= LARGEST_BATCH;
    return !is_full || send_batch(replaying);
}

static bool replay_pipeline(struct replaying *replaying, const struct pipeline_settings *pipeline) {
    if (!g_file_test(pipeline->directory, G_FILE_TEST_EXISTS))
        return true;
    replaying->pipeline = pipeline->gate.name;
    if (courier_send(replaying->courier, replaying->pipeline, TEXT(""), &replaying->error) !=
        COURIER_SENT)
        return false;
    replaying->ledger = replay_ledger_open(pipeline->directory, &replaying->error);
    if (!replaying->ledger)
        return false;
    replaying->history = alarm_history_new(pipeline->directory);
    spool_browse(pipeline->directory, &replaying->browse);
    bool sent = !replaying->error && send_batch(replaying);
    alarm_history_free(replaying->history);
    replay_ledger_close(replaying->ledger);
    return sent;
}

static bool read_request(const struct spool_request *request, struct replaying *replaying,
                         GError **error) {
    struct browse *browse = &replaying->browse;
    if (request->rate &&
        (!text_to_number(text_of(request->rate), &replaying->rate) || replaying->rate < 0.001))
        return fail_wrong_call(error, "--rate %s: give events a second, as in 5000", request->rate);
    if (!spool_filter_init(&replaying->filter, browse, request, error))
        return false;
    browse->reasons &= ~(UNSOUND | (request->reason ? 0 : ONLY_ON_REQUEST));
    browse->until =
        MIN(browse->until, clock_now().wall); /* or a storm that goes on would be chased */
    browse->only_rejected = true;
    browse->visit = visit;
    browse->context = replaying;
    return true;
}

static void print_outcome(const struct replaying *replaying) {
    fprintf(stderr, "%sReplayed %s events.", isatty(STDERR_FILENO) ? "\x1b[K" : "",
            as_count((double)replaying->sent).text);
    if (replaying->sent_before)
        fprintf(stderr, " %s had been replayed before.",
                as_count((double)replaying->sent_before).text);
    if (replaying->outdated)
        fprintf(stderr, " %s were left out, as their alarms have changed since.",
                as_count((double)replaying->outdated).text);
    fputc('\n', stderr);
}

bool replay(const struct spool_request *request, GError **error) {
    struct replaying replaying = {.rate = USUAL_RATE,
                                  .next_progress = clock_monotonic() + WEIR_SECOND};
    g_autoptr(settings_t) settings = read_request(request, &replaying, error)
                                         ? settings_load(request->config, NULL, TO_INSPECT, error)
                                         : NULL;
    if (!settings || (request->pipeline && !settings_pipeline(settings, request->pipeline, error)))
        return false;
    replaying.courier = courier_open(request->config, settings->state_dir, error);
    if (!replaying.courier)
        return false;
    replaying.batch = block_new();
    replaying.places = g_array_new(FALSE, FALSE, sizeof(struct place));
    bool done = true;
    for (size_t i = 0; done && i < settings->pipeline_count; i++)
        if (!request->pipeline || strcmp(request->pipeline, settings->pipelines[i].gate.name) == 0)
            done = replay_pipeline(&replaying, &settings->pipelines[i]);
    done &= courier_close(replaying.courier, done ? &replaying.error : NULL);
    block_free(replaying.batch);
    g_array_unref(replaying.places);
    print_outcome(&replaying);
    if (!done)
        g_propagate_error(error, replaying.error);
    return done && spool_check_read(&replaying.browse, settings->state_dir, error);
}
