#include "relay/keeper.h"

#include "base/threads.h"

enum { MIB = 1024 * 1024, BEHIND = 2 * MIB, FAR_BEHIND = 128 * MIB, BLOCKS_IN_TURN = 64 };

static const weir_time WRITE_INTERVAL = 200 * MILLISECOND;
static const weir_time CROWDING_GAP = 5 * MILLISECOND;
static const weir_time CROWDING_TO_HURRY = 50 * MILLISECOND;

struct keeper {
    struct spool *spool;
    struct shelf *shelf;
    struct block *rest; /* of a block, without its held events */
    char *pipeline;
    struct log *log;
    struct output *const *outputs;
    size_t output_count;
    pthread_t thread;
    weir_time crowded_since;
    weir_time last_crowded;
    atomic_bool failing;
    atomic_bool is_far_behind;
    _Atomic weir_time last_loss; /* 0 if there was none */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t work;
    pthread_cond_t written;
    struct block_queue rejected; /* and held events, on their way to the shelf */
    weir_time last_held;         /* when one of those was last queued */
    weir_time writing;           /* when the block being written was born; 0 if none is */
    weir_time unsynced; /* when the oldest block that is written but not synced was born, or 0 */
    weir_time awaited;  /* what was born up to this time is written and synced without delay */
    bool woken;
    bool stopping;
};

struct keeper *keeper_new(struct spool *spool, struct shelf *shelf, size_t block_size,
                          const char *pipeline, struct log *log) {
    struct keeper *keeper = g_new0(struct keeper, 1);
    keeper->spool = spool;
    keeper->shelf = shelf;
    keeper->rest = block_new();
    keeper->pipeline = g_strdup(pipeline);
    keeper->log = log;
    keeper->rejected.block_size = block_size;
    pthread_mutex_init(&keeper->lock, NULL);
    condition_init(&keeper->work);
    condition_init(&keeper->written);
    return keeper;
}

static void wake(struct keeper *keeper) {
    if (!keeper->woken)
        pthread_cond_signal(&keeper->work);
    keeper->woken = true;
}

void keeper_wake(struct keeper *keeper) {
    pthread_mutex_lock(&keeper->lock);
    wake(keeper);
    pthread_mutex_unlock(&keeper->lock);
}

bool keeper_store(struct keeper *keeper, const struct event *const *events, size_t count,
                  bool can_wait) {
    struct block_queue *queue = &keeper->rejected;
    pthread_mutex_lock(&keeper->lock);
    bool was_empty = !queue->bytes;
    bool has_room = can_wait || queue->bytes < FAR_BEHIND;
    for (size_t i = 0; has_room && i < count; i++)
        block_queue_add(queue, events[i]);
    if (was_empty || queue->blocks.length > 1)
        wake(keeper);
    bool keeping_up = queue->bytes < BEHIND;
    if (queue->bytes >= FAR_BEHIND)
        keeper->is_far_behind = true;
    pthread_mutex_unlock(&keeper->lock);
    if (!has_room) {
        keeper->last_loss = clock_monotonic();
        spool_count_evicted(keeper->spool, count);
    }
    return keeping_up;
}

enum keeper_load keeper_hold(struct keeper *keeper, const struct event *const *events,
                             size_t count) {
    keeper_store(keeper, events, count, true);
    pthread_mutex_lock(&keeper->lock);
    keeper->last_held = clock_monotonic();
    size_t bytes = keeper->rejected.bytes;
    wake(keeper);
    pthread_mutex_unlock(&keeper->lock);
    return bytes < BEHIND ? KEEPING_UP : bytes < FAR_BEHIND ? KEEPER_BEHIND : KEEPER_FAR_BEHIND;
}

/* Needs the lock. Whether any event that was queued by `time` is still to be written. */
static bool has_unwritten(const struct keeper *keeper, weir_time time) {
    const struct block *first = block_queue_first(&keeper->rejected);
    return (keeper->writing && keeper->writing <= time) || (first && first->born <= time);
}

void keeper_flush(struct keeper *keeper) {
    weir_time now = clock_monotonic();
    pthread_mutex_lock(&keeper->lock);
    while (has_unwritten(keeper, now))
        pthread_cond_wait(&keeper->written, &keeper->lock);
    pthread_mutex_unlock(&keeper->lock);
}

/* Needs the lock. Returns whether any event that was queued by `time` is still to be synced. */
static bool hurry(struct keeper *keeper, weir_time time) {
    bool is_pending = (keeper->unsynced && keeper->unsynced <= time) || has_unwritten(keeper, time);
    if (is_pending && keeper->awaited < time) {
        keeper->awaited = time;
        wake(keeper);
    }
    return is_pending;
}

void keeper_sync(struct keeper *keeper) {
    weir_time now = clock_monotonic();
    pthread_mutex_lock(&keeper->lock);
    while (!keeper->stopping && hurry(keeper, now))
        pthread_cond_wait(&keeper->written, &keeper->lock);
    pthread_mutex_unlock(&keeper->lock);
}

bool keeper_has_lost_since(const struct keeper *keeper, weir_time since) {
    return keeper->last_loss && keeper->last_loss >= since;
}

enum custody keeper_secure(struct keeper *keeper, struct receipt receipt) {
    pthread_mutex_lock(&keeper->lock);
    bool is_pending = hurry(keeper, receipt.ended);
    pthread_mutex_unlock(&keeper->lock);
    if (keeper_has_lost_since(keeper, receipt.begun))
        return CUSTODY_LOST;
    return is_pending ? CUSTODY_PENDING : CUSTODY_SAFE;
}

bool keeper_is_ready(const struct keeper *keeper) {
    return !keeper->is_far_behind && !shelf_is_full(keeper->shelf);
}

bool keeper_is_failing(const struct keeper *keeper) {
    return keeper->failing;
}

static void note_outcome(struct keeper *keeper, const GError *error) {
    if (error && !keeper->failing)
        log_failure(keeper->log, "spool_failed", keeper->pipeline, error);
    if (error)
        keeper->last_loss = clock_monotonic();
    keeper->failing = error;
}

/* Called with the lock, which it releases while it syncs. */
static void sync_if_awaited(struct keeper *keeper) {
    if (!keeper->unsynced || keeper->unsynced > keeper->awaited)
        return;
    pthread_mutex_unlock(&keeper->lock);
    g_autoptr(GError) error = NULL;
    if (!spool_sync_rejected(keeper->spool, &error) || !shelf_sync(keeper->shelf, &error))
        note_outcome(keeper, error);
    pthread_mutex_lock(&keeper->lock);
    keeper->unsynced = 0;
    pthread_cond_broadcast(&keeper->written);
}

/* Whether blocks keep coming faster than they are written, and not just in one burst. */
static bool is_pressed(struct keeper *keeper) {
    weir_time now = clock_monotonic();
    if (now - keeper->last_crowded > CROWDING_GAP)
        keeper->crowded_since = now;
    if (keeper->rejected.blocks.length > 2)
        keeper->last_crowded = now;
    return now - keeper->crowded_since > CROWDING_TO_HURRY;
}

static bool store(struct keeper *keeper, const struct block *block, GError **error) {
    if (!(block->summary.reasons & HELD_REASONS))
        return spool_store_rejected(keeper->spool, block, error);
    block_clear(keeper->rest);
    bool stored = shelf_add(keeper->shelf, block, keeper->rest, error);
    if (keeper->rest->records.size)
        stored &= spool_store_rejected(keeper->spool, keeper->rest, stored ? error : NULL);
    return stored;
}

/* Called with the lock, which it releases while it writes. */
static bool write_block(struct keeper *keeper, weir_time born_before) {
    struct block_queue *queue = &keeper->rejected;
    if (!queue->bytes ||
        (queue->blocks.length == 1 && block_queue_first(queue)->born > born_before))
        return false;
    spool_set_haste(keeper->spool, is_pressed(keeper));
    struct block *block = block_queue_take(queue);
    keeper->writing = block->born;
    keeper->is_far_behind = queue->bytes >= FAR_BEHIND;
    pthread_mutex_unlock(&keeper->lock);
    g_autoptr(GError) error = NULL;
    bool stored = store(keeper, block, &error);
    note_outcome(keeper, error);
    pthread_mutex_lock(&keeper->lock);
    if (stored && !keeper->unsynced)
        keeper->unsynced = block->born;
    keeper->writing = 0;
    pthread_cond_broadcast(&keeper->written);
    block_queue_recycle(queue, block);
    return true;
}

/* Called with the lock, which it releases meanwhile. */
static struct shelf_round serve_outputs(struct keeper *keeper) {
    pthread_mutex_unlock(&keeper->lock);
    struct shelf_round round = shelf_offer(keeper->shelf, clock_monotonic());
    for (size_t i = 0; i < keeper->output_count; i++)
        if (output_spill(keeper->outputs[i], clock_monotonic()))
            round.next = MIN(round.next, clock_monotonic() + WRITE_INTERVAL);
    pthread_mutex_lock(&keeper->lock);
    return round;
}

static void *run(void *data) {
    struct keeper *keeper = data;
    pthread_mutex_lock(&keeper->lock);
    while (!keeper->stopping) {
        keeper->woken = false;
        struct shelf_round round = serve_outputs(keeper);
        weir_time now = clock_monotonic();
        weir_time due = MAX(now - WRITE_INTERVAL, keeper->awaited);
        due = MAX(due, round.is_hungry ? keeper->last_held : 0);
        size_t blocks = 0;
        while (blocks < BLOCKS_IN_TURN && write_block(keeper, due))
            blocks++;
        sync_if_awaited(keeper);
        if (keeper->woken || keeper->stopping || blocks)
            continue;
        if (keeper->rejected.bytes)
            round.next = MIN(round.next, now + WRITE_INTERVAL);
        if (round.next < INT64_MAX)
            condition_wait_until(&keeper->work, &keeper->lock, round.next);
        else
            pthread_cond_wait(&keeper->work, &keeper->lock);
    }
    pthread_mutex_unlock(&keeper->lock);
    return NULL;
}

void keeper_start(struct keeper *keeper, struct output *const *outputs, size_t output_count) {
    keeper->outputs = outputs;
    keeper->output_count = output_count;
    pthread_mutex_lock(&keeper->lock);
    keeper->stopping = false;
    pthread_mutex_unlock(&keeper->lock);
    keeper->thread = thread_start("spool", run, keeper);
}

void keeper_stop(struct keeper *keeper) {
    pthread_mutex_lock(&keeper->lock);
    keeper->stopping = true;
    pthread_cond_broadcast(&keeper->written);
    wake(keeper);
    pthread_mutex_unlock(&keeper->lock);
    pthread_join(keeper->thread, NULL);
}

void keeper_free(struct keeper *keeper) {
    pthread_mutex_lock(&keeper->lock);
    while (write_block(keeper, INT64_MAX))
        continue;
    pthread_mutex_unlock(&keeper->lock);
    block_queue_destroy(&keeper->rejected);
    block_free(keeper->rest);
    g_free(keeper->pipeline);
    g_free(keeper);
}
