#include "output/state.h"

#include "base/threads.h"

static void open_backlogs(struct output *output) {
    const struct output_site *site = output->site;
    for (size_t lane = 0; site->spool && lane < WEIR_LANES; lane++) {
        struct backlog *backlog = &output->backlogs[lane];
        g_autofree char *directory =
            spool_lane_directory(site->directory, output->settings->directory, lane);
        backlog_open(backlog, site->spool, directory);
        output->on_disk[lane] = backlog->events;
        output->status.waiting_on_disk += backlog->events;
        output->status.waiting += backlog->events - backlog->cursor.delivered;
    }
}

/* One block at a time awaits confirmation, so its size bounds what a round trip can carry. A small
 * spool keeps its small blocks. */
static size_t block_size_for(const struct output_settings *settings,
                             const struct output_site *site) {
    bool has_room = site->block_size == spool_block_size(SIZE_MAX);
    return site->block_size * (settings->endpoints->transport->confirms && has_room ? 3 : 1);
}

struct output *output_start(const struct output_settings *settings,
                            const struct output_site *site) {
    struct output *output = g_new0(struct output, 1);
    output->settings = settings;
    output->site = site;
    output->ready = output->thread_is_sending = true;
    pthread_mutex_init(&output->disk_lock, NULL);
    pthread_mutex_init(&output->lock, NULL);
    condition_init(&output->work);
    condition_init(&output->progress);
    for (size_t lane = 0; lane < WEIR_LANES; lane++)
        output->lanes[lane].block_size = block_size_for(settings, site);
    open_backlogs(output);
    repeat_load(output);
    output->thread = thread_start("output", output_run_sender, output);
    return output;
}

struct output_status output_status(struct output *output) {
    pthread_mutex_lock(&output->lock);
    struct output_status status = output->status;
    status.endpoint = status.connected ? output->endpoint : 0;
    pthread_mutex_unlock(&output->lock);
    status.waiting_on_disk = MIN(status.waiting_on_disk, status.waiting);
    return status;
}

void output_drain(struct output *output, weir_time deadline) {
    pthread_mutex_lock(&output->lock);
    /* The attempt under way may have begun before the destination came back. */
    uint64_t last_attempt = output->failed_attempts + 2;
    while (output->status.waiting && output->failed_attempts < last_attempt &&
           clock_monotonic() < deadline) {
        if (!output->status.connected && !output->wants_retry) {
            output->wants_retry = true;
            pthread_cond_broadcast(&output->progress);
        }
        condition_wait_until(&output->progress, &output->lock, deadline);
    }
    pthread_mutex_unlock(&output->lock);
}

/* Returns how many events are on disk afterwards. */
static uint64_t store_the_rest(struct output *output) {
    uint64_t stored = 0;
    if (output_spill_flight(output, INT64_MAX) && output->flight.block)
        backlog_note_delivered(&output->backlogs[output->flight.lane], output->flight.delivered);
    for (size_t lane = 0; lane < WEIR_LANES; lane++) {
        while (output_spill_lane(output, lane, INT64_MAX))
            continue;
        stored += output->backlogs[lane].events - output->backlogs[lane].cursor.delivered;
        backlog_close(&output->backlogs[lane]);
    }
    return stored;
}

static void stop_thread(struct output *output) {
    pthread_mutex_lock(&output->lock);
    output->stopping = true;
    pthread_cond_signal(&output->work);
    pthread_cond_broadcast(&output->progress);
    pthread_mutex_unlock(&output->lock);
    thread_interrupt_and_join(output->thread);
}

static bool can_keep_connection(const struct output *output, const struct output_settings *next) {
    const struct endpoint *now = &output->settings->endpoints[output->endpoint];
    const struct endpoint *then =
        output->endpoint < next->endpoint_count ? &next->endpoints[output->endpoint] : NULL;
    /* Datagram sinks have no connection to lose. They, and those that confirm, may depend on the
     * old settings. */
    return then && strcmp(now->url, then->url) == 0 && !now->transport->datagrams &&
           !now->transport->confirms;
}

void output_change(struct output *output, const struct output_settings *settings) {
    stop_thread(output);
    pthread_mutex_lock(&output->lock);
    if (output->sink && !can_keep_connection(output, settings))
        output_disconnect(output, NULL);
    output->settings = settings;
    output->stopping = false;
    output_update_readiness(output);
    pthread_mutex_unlock(&output->lock);
    output->thread = thread_start("output", output_run_sender, output);
}

uint64_t output_stop(struct output *output) {
    stop_thread(output);

    uint64_t stored = repeat_finish(output);
    stored += output->site->spool ? store_the_rest(output) : 0;
    uint64_t lost = output->status.waiting - MIN(stored, output->status.waiting);
    if (output->sink)
        output->sink->close(output->sink);
    for (size_t lane = 0; lane < WEIR_LANES; lane++)
        block_queue_destroy(&output->lanes[lane]);
    block_free(output->flight.block);
    wire_free(&output->wire);
    tail_free(&output->tail);
    buffer_free(&output->records);
    buffer_free(&output->events);
    parcels_free(&output->parcels);
    g_free(output);
    return lost;
}
