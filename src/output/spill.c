/* Moves waiting events from memory to disk. */
#include "output/state.h"

/* With the writer's own interval, this bounds what a crash can lose to a second. */
static const weir_time LONGEST_IN_MEMORY = 500 * MILLISECOND;
static const weir_time SYNC_INTERVAL = WEIR_SECOND;

static bool store(struct output *output, enum weir_lane lane, const struct block *block) {
    g_autoptr(GError) error = NULL;
    bool stored = backlog_push(&output->backlogs[lane], block, &error);
    pthread_mutex_lock(&output->lock);
    bool newly_failing = !stored && !output->status.disk_failing;
    output->status.disk_failing = !stored;
    if (stored && (!output->unsynced || block->born < output->unsynced))
        output->unsynced = block->born;
    output->on_disk[lane] += stored ? block->summary.events : 0;
    output->status.waiting_on_disk += stored ? block->summary.events : 0;
    pthread_mutex_unlock(&output->lock);
    if (newly_failing)
        log_failure(output->site->log, "backlog_failed", output->settings->name, error);
    return stored;
}

/* The flight is older than anything in its lane, so it must reach the disk first. */
bool output_spill_flight(struct output *output, weir_time born_before) {
    pthread_mutex_lock(&output->lock);
    struct flight flight = output->flight;
    pthread_mutex_unlock(&output->lock);
    if (!flight.block || flight.on_disk || flight.block->born >= born_before)
        return true;
    if (!store(output, flight.lane, flight.block))
        return false;
    backlog_note_delivered(&output->backlogs[flight.lane], flight.delivered);
    pthread_mutex_lock(&output->lock);
    output->flight.on_disk = true;
    pthread_mutex_unlock(&output->lock);
    return true;
}

static struct block *take_due_block(struct output *output, enum weir_lane lane,
                                    weir_time born_before) {
    struct block_queue *queue = &output->lanes[lane];
    pthread_mutex_lock(&output->lock);
    const struct block *first = block_queue_first(queue);
    bool crowded = output_overflows(output);
    struct block *block =
        first && (crowded || first->born < born_before) ? block_queue_take(queue) : NULL;
    output->in_transit = block ? block->born : 0;
    pthread_mutex_unlock(&output->lock);
    return block;
}

bool output_spill_lane(struct output *output, enum weir_lane lane, weir_time born_before) {
    struct block *block = take_due_block(output, lane, born_before);
    if (!block)
        return false;
    bool stored = output_spill_flight(output, INT64_MAX) && store(output, lane, block);
    pthread_mutex_lock(&output->lock);
    if (stored)
        block_queue_recycle(&output->lanes[lane], block);
    else
        block_queue_put_back(&output->lanes[lane], block);
    output->in_transit = 0;
    output_update_readiness(output);
    pthread_mutex_unlock(&output->lock);
    return stored;
}

static weir_time oldest_in_memory(const struct output *output) {
    weir_time oldest = output->in_transit ? output->in_transit : INT64_MAX;
    if (output->flight.block && !output->flight.on_disk)
        oldest = MIN(oldest, output->flight.block->born);
    for (size_t lane = 0; lane < WEIR_LANES; lane++) {
        const struct block *first = block_queue_first(&output->lanes[lane]);
        oldest = first ? MIN(oldest, first->born) : oldest;
    }
    return oldest;
}

enum custody output_secure(struct output *output, struct receipt receipt, weir_time patience) {
    pthread_mutex_lock(&output->lock);
    bool is_pending = oldest_in_memory(output) <= receipt.ended ||
                      (output->unsynced && output->unsynced <= receipt.ended);
    bool may_be_sent_soon = output->status.connected && !output->on_disk[WEIR_LANE_ORDINARY] &&
                            clock_monotonic() - receipt.ended < patience;
    bool hurries = is_pending && !may_be_sent_soon && output->overdue <= receipt.ended;
    if (hurries)
        output->overdue = receipt.ended + 1;
    bool is_lost = output->last_loss && output->last_loss >= receipt.begun;
    pthread_mutex_unlock(&output->lock);
    if (hurries)
        output->site->wake_spool_writer(output->site->context);
    if (is_lost)
        return CUSTODY_LOST;
    if (!is_pending)
        return CUSTODY_SAFE;
    return output->site->spool ? CUSTODY_PENDING : CUSTODY_QUEUED;
}

/* Needs `disk_lock`. */
static void sync_if_due(struct output *output, weir_time now) {
    pthread_mutex_lock(&output->lock);
    bool is_due = output->unsynced &&
                  (output->unsynced < output->overdue || now - output->last_sync >= SYNC_INTERVAL);
    pthread_mutex_unlock(&output->lock);
    if (!is_due)
        return;
    g_autoptr(GError) error = NULL;
    for (size_t lane = 0; lane < WEIR_LANES; lane++)
        journal_sync(&output->backlogs[lane].journal, error ? NULL : &error);
    output->last_sync = now;
    pthread_mutex_lock(&output->lock);
    output->unsynced = 0;
    output->last_loss = error ? clock_monotonic() : output->last_loss;
    pthread_mutex_unlock(&output->lock);
    if (error)
        log_failure(output->site->log, "backlog_failed", output->settings->name, error);
}

bool output_spill(struct output *output, weir_time now) {
    /* Then the other outputs and the rejected events have theirs. */
    const size_t blocks_in_turn = 64;
    pthread_mutex_lock(&output->lock);
    weir_time overdue = MAX(now - LONGEST_IN_MEMORY, output->overdue);
    pthread_mutex_unlock(&output->lock);
    pthread_mutex_lock(&output->disk_lock);
    output_spill_flight(output, overdue);
    for (size_t lane = 0; lane < WEIR_LANES; lane++) {
        size_t blocks = 0;
        while (blocks < blocks_in_turn && output_spill_lane(output, lane, overdue))
            blocks++;
        if (blocks == blocks_in_turn)
            output->site->wake_spool_writer(output->site->context);
    }
    sync_if_due(output, now);
    pthread_mutex_unlock(&output->disk_lock);

    pthread_mutex_lock(&output->lock);
    bool left = output_memory(output) || output->unsynced ||
                (output->flight.block && !output->flight.on_disk);
    pthread_mutex_unlock(&output->lock);
    return left;
}
