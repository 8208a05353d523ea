/* The workers' side of an output. */
#include "output/state.h"

/* Memory that datagrams may take beyond the queue's size while the disk catches up. */
enum { SPILL_SLACK = 64 * 1024 * 1024 };

size_t output_memory(const struct output *output) {
    size_t bytes = 0;
    for (size_t lane = 0; lane < WEIR_LANES; lane++)
        bytes += output->lanes[lane].bytes;
    return bytes;
}

static bool is_keeping_up(const struct output *output) {
    return output->status.connected && !output->status.waiting_on_disk;
}

/* While streams are being pushed back, the reads already under way may overshoot a small queue. */
bool output_overflows(const struct output *output) {
    size_t overshoot = is_keeping_up(output) ? (size_t)4 * READ_BUFFER_SIZE : 0;
    size_t limit = output->settings->max_queue_size;
    return output_memory(output) >= MAX(limit, limit / 2 + overshoot);
}

/* A destination that is only a little slow pushes streams back. Once events are going to disk
 * anyway, only a full queue does. */
void output_update_readiness(struct output *output) {
    size_t limit = output->settings->max_queue_size;
    output->ready = output_memory(output) < (is_keeping_up(output) ? limit / 2 : limit);
}

bool output_is_ready(const struct output *output) {
    return output->ready;
}

static bool is_idle(const struct output *output) {
    return output->sink && output->sink->can_send_without_waiting && !output->status.waiting &&
           !output->thread_is_sending;
}

/* Nothing else waits, so the unsent rest is the oldest there is, and may take the first lane. */
static void leave_in_flight(struct output *output, const struct event *const *events,
                            size_t count) {
    struct block *block = block_new();
    block->born = clock_monotonic();
    for (size_t i = 0; i < count; i++)
        block_add(block, events[i]);
    output->flight = (struct flight){block, WEIR_LANE_PRIORITY, .encoded = output->sink};
    output->status.waiting += count;
    pthread_cond_signal(&output->work);
}

static void send_now(struct output *output, const struct event *const *events, size_t count) {
    const struct output_settings *settings = output->settings;
    g_autoptr(GError) error = NULL;
    output_retire_wire(output);
    settings->format->encode(settings->encoder, events, count, &output->wire);
    enum send_result result = output->sink->send(output->sink, &output->wire, false, &error);
    size_t sent =
        result == SEND_DONE ? count : wire_events(&output->wire, 0, output->wire.frames_sent);
    output->status.sent += sent;
    if (result == SEND_BROKEN)
        output_disconnect(output, error);
    if (sent < count)
        leave_in_flight(output, events + sent, count - sent);
}

static enum fate enqueue(struct output *output, const struct event *event, bool can_wait) {
    size_t limit = output->settings->max_queue_size;
    size_t memory = output_memory(output);
    bool has_disk = output->site->spool && !output->status.disk_failing;
    size_t most = limit + (has_disk ? SPILL_SLACK : 0);
    /* Priority events are dropped last: each of their lanes has as much room again. */
    if (!can_wait && memory >= most &&
        (event->lane == WEIR_LANE_ORDINARY || output->lanes[event->lane].bytes >= most)) {
        output->status.dropped++;
        return FATE_DROPPED;
    }
    bool deferred = has_disk && (output_overflows(output) || output->on_disk[event->lane]);
    struct event queued = *event;
    if (deferred && !event_is_rejected(event))
        queued.reason = event_deferred_reason(event);
    block_queue_add(&output->lanes[event->lane], &queued);
    output->status.waiting++;
    output->arrivals++;
    return deferred ? FATE_DEFERRED : FATE_TAKEN;
}

enum fate output_offer(struct output *output, const struct event *const *events, size_t count,
                       bool can_wait, uint8_t *fates) {
    enum fate all = FATE_TAKEN;
    pthread_mutex_lock(&output->lock);
    bool was_empty = !output_memory(output); /* a backlog on disk keeps no writer awake */
    if (is_idle(output)) {
        send_now(output, events, count);
    } else {
        for (size_t i = 0; i < count; i++)
            all |= fates[i] = enqueue(output, events[i], can_wait);
        output_update_readiness(output);
        pthread_cond_signal(&output->work);
    }
    bool needs_writer = (was_empty && output->status.waiting) || output_overflows(output);
    pthread_mutex_unlock(&output->lock);
    if (needs_writer)
        output->site->wake_spool_writer(output->site->context);
    return all;
}
