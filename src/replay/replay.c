#include "replay/replay.h"

#include "replay/alarm_history.h"
#include "spool/replay_ledger.h"

#include <pthread.h>
#include <signal.h>

enum { USUAL_RATE = 10000, BATCHES_A_SECOND = 20, LARGEST_BATCH = 256 * 1024 };

/* What no output can be given; and what the other outputs already have, or is stale. */
static const uint32_t UNSOUND = 1U << WEIR_OVERSIZE | 1U << WEIR_MALFORMED | 1U << WEIR_AUTH_FAILED;
static const uint32_t ONLY_ON_REQUEST = 1U << WEIR_REFUSED_DOWNSTREAM | 1U << WEIR_SUPERSEDED;

struct replaying {
    struct replay *replay;
    const struct replay_way *way;
    const char *pipeline;
    struct replay_ledger *ledger;
    struct alarm_history *history;
    struct block *batch;
    GArray *places;
    weir_time due;
    GError *error;
};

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
        result = replaying->way->send(replaying->way->context, replaying->pipeline,
                                      buffer_text(&replaying->batch->records), &replaying->error);
        if (result == COURIER_SENT &&
            !replay_ledger_add(replaying->ledger, (struct place *)replaying->places->data,
                               replaying->places->len, &replaying->error))
            result = COURIER_FAILED;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        if (result == COURIER_NO_ROOM)
            g_usleep(G_USEC_PER_SEC / BATCHES_A_SECOND);
    } while (result == COURIER_NO_ROOM && !replaying->replay->stopping);
    return result == COURIER_SENT;
}

static bool send_batch(struct replaying *replaying) {
    struct replay *replay = replaying->replay;
    size_t count = replaying->places->len;
    if (!count)
        return true;
    struct timespec until = as_timespec(replaying->due);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    replaying->due = clock_monotonic() + (weir_time)((double)count / replay->rate * WEIR_SECOND);
    if (!send_and_note(replaying))
        return false;
    replay->counts.sent += count;
    replay->counts.reached = replaying->batch->summary.last_wall;
    replaying->way->progress(replaying->way->context, replaying->pipeline, &replay->counts);
    block_clear(replaying->batch);
    g_array_set_size(replaying->places, 0);
    return true;
}

static bool visit(const struct event *event, const char *output, void *context) {
    (void)output;
    struct replaying *replaying = context;
    struct replay *replay = replaying->replay;
    if (replay->stopping)
        return false;
    if (!spool_filter_matches(&replay->filter, event))
        return true;
    if (replay_ledger_has(replaying->ledger, replay->browse.place)) {
        replay->counts.sent_before++;
    } else if (alarm_history_outdates(replaying->history, event)) {
        replay->counts.outdated++;
    } else {
        block_add(replaying->batch, event);
        g_array_append_val(replaying->places, replay->browse.place);
    }
    bool is_full = replaying->places->len >= replay->rate / BATCHES_A_SECOND ||
                   block_is_full(replaying->batch, LARGEST_BATCH);
    return !is_full || send_batch(replaying);
}

bool replay_pipeline(struct replay *replay, const char *name, const char *directory,
                     const struct replay_way *way, GError **error) {
    if (!g_file_test(directory, G_FILE_TEST_EXISTS))
        return true;
    if (way->send(way->context, name, TEXT(""), error) != COURIER_SENT)
        return false;
    struct replay_ledger *ledger = replay_ledger_open(directory, error);
    if (!ledger)
        return false;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct place));
    struct replaying replaying = {
        replay, way, name, ledger, alarm_history_new(directory), block_new(), .places = places};
    replay->browse.context = &replaying;
    spool_browse(directory, &replay->browse);
    replay->browse.context = NULL;
    if (!replaying.error && !replay->stopping)
        send_batch(&replaying);
    block_free(replaying.batch);
    alarm_history_free(replaying.history);
    replay_ledger_close(ledger);
    if (!replaying.error)
        return true;
    g_propagate_error(error, replaying.error);
    return false;
}

bool replay_init(struct replay *replay, const struct spool_request *request, GError **error) {
    *replay = (struct replay){.rate = USUAL_RATE};
    struct browse *browse = &replay->browse;
    if (request->rate &&
        (!text_to_number(text_of(request->rate), &replay->rate) || replay->rate < 0.001))
        return fail_wrong_call(error, "--rate %s: give events a second, as in 5000", request->rate);
    if (!spool_filter_init(&replay->filter, browse, request, error))
        return false;
    browse->reasons &= ~(UNSOUND | (request->reason ? 0 : ONLY_ON_REQUEST));
    browse->until =
        MIN(browse->until, clock_now().wall); /* or a storm that goes on would be chased */
    browse->only_rejected = true;
    browse->visit = visit;
    return true;
}
