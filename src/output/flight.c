/* The block that is being sent: where it comes from, and what becomes of its events. */
#include "output/state.h"

/* Needs both locks. */
static void recount_disk(struct output *output, enum weir_lane lane) {
    output->status.waiting_on_disk -= output->on_disk[lane] - output->backlogs[lane].events;
    output->on_disk[lane] = output->backlogs[lane].events;
    output_update_readiness(output);
}

static bool board_from_disk(struct output *output, enum weir_lane lane) {
    struct backlog *backlog = &output->backlogs[lane];
    if (!backlog->events)
        return false;
    uint64_t counted = backlog->events - backlog->cursor.delivered;
    struct block *block = block_new();
    bool found = backlog_peek(backlog, block);
    if (!found && backlog->events) {
        block_free(block);
        return false;
    }
    pthread_mutex_lock(&output->lock);
    if (found) {
        output->flight = (struct flight){block, lane, backlog->cursor.delivered, .on_disk = true};
    } else {
        output->status.waiting -= MIN(counted, output->status.waiting);
        output->status.dropped += counted;
        recount_disk(output, lane);
        block_free(block);
    }
    pthread_mutex_unlock(&output->lock);
    if (!found)
        log_event(output->site->log, LOG_ERROR, "backlog_damaged",
                  json_pack("{ss sI}", "output", output->settings->name, "events_lost",
                            (json_int_t)counted));
    return found;
}

static bool board_from_memory(struct output *output, enum weir_lane lane) {
    pthread_mutex_lock(&output->lock);
    struct block *block = block_queue_take(&output->lanes[lane]);
    if (block)
        output->flight = (struct flight){.block = block, .lane = lane};
    output_update_readiness(output);
    pthread_mutex_unlock(&output->lock);
    return block;
}

static void wait_for_a_descriptor(const struct output *output) {
    g_autoptr(GError) error = NULL;
    fail(&error, "cannot open the backlog for now; raise the limit on open files");
    log_failure(output->site->log, "backlog_failed", output->settings->name, error);
    g_usleep(G_USEC_PER_SEC / 4);
}

bool flight_board(struct output *output) {
    pthread_mutex_lock(&output->disk_lock);
    bool boarded = output->flight.block;
    bool is_held_up = false; /* nothing may overtake what is on disk */
    for (size_t lane = 0; !boarded && !is_held_up && lane < WEIR_LANES; lane++) {
        boarded = board_from_disk(output, lane);
        is_held_up = !boarded && output->backlogs[lane].events;
        boarded = boarded || (!is_held_up && board_from_memory(output, lane));
    }
    pthread_mutex_unlock(&output->disk_lock);
    if (is_held_up)
        wait_for_a_descriptor(output);
    return boarded;
}

void flight_land(struct output *output) {
    struct flight *flight = &output->flight;
    if (flight->has_refusals)
        output->site->sync_refused(output->site->context);
    parcels_clear(&output->parcels);
    pthread_mutex_lock(&output->disk_lock);
    if (flight->on_disk)
        backlog_pop(&output->backlogs[flight->lane]);
    pthread_mutex_lock(&output->lock);
    recount_disk(output, flight->lane);
    /* Records that could not be unpacked were never sent. */
    uint64_t unsent = flight->block->summary.events - flight->delivered;
    output->status.waiting -= unsent;
    output->status.dropped += unsent;
    output->status.disk_failing &= output->status.waiting > 0;
    block_queue_recycle(&output->lanes[flight->lane], flight->block);
    *flight = (struct flight){0};
    pthread_cond_broadcast(&output->progress);
    pthread_mutex_unlock(&output->lock);
    pthread_mutex_unlock(&output->disk_lock);
}

/* A block that has waited has left the cache, and each record tells where the next one starts, so
 * the CPU could not look ahead by itself. Returns how much has now been asked for. */
static size_t fetch_ahead(struct record_cursor cursor, size_t fetched) {
    const size_t cache_line = 64;
    const size_t lead = 4096;
    for (; fetched < MIN(cursor.records.size, cursor.offset + lead); fetched += cache_line)
        __builtin_prefetch(cursor.records.data + fetched);
    return fetched;
}

/* Returns the flight's undelivered events. */
static const struct event *const *unpack(struct output *output, size_t *count) {
    const struct flight *flight = &output->flight;
    size_t most = flight->block->summary.events + 1;
    struct record *records =
        (struct record *)buffer_reserve(&output->records, most * sizeof *records);
    const struct event **events =
        (const struct event **)buffer_reserve(&output->events, most * sizeof(void *));
    struct record_cursor rest = block_records(flight->block);
    size_t unpacked = 0;
    for (size_t fetched = 0; unpacked + 1 < most; unpacked++) {
        fetched = fetch_ahead(rest, fetched);
        records[unpacked].sender = unpacked ? records[unpacked - 1].sender : (struct sender){0};
        if (!record_next(&rest, &records[unpacked]))
            break;
        events[unpacked] = &records[unpacked].event;
    }
    size_t skipped = MIN(flight->delivered, unpacked);
    *count = unpacked - skipped;
    return events + skipped;
}

/* Needs the lock. */
static void count_as_refused(struct output *output, size_t events) {
    output->flight.delivered += events;
    output->status.waiting -= events;
    output->status.refused += events;
}

void flight_refuse_next_frame(struct output *output) {
    size_t refused = wire_frame(&output->wire, output->wire.frames_sent++)->events;
    size_t count;
    const struct event *const *events = unpack(output, &count);
    for (size_t i = 0; i < MIN(refused, count); i++)
        output->site->refuse(events[i], NULL, output->site->context);
    pthread_mutex_lock(&output->lock);
    count_as_refused(output, refused);
    output->flight.has_refusals = true;
    pthread_mutex_unlock(&output->lock);
}

void flight_count_as_sent(struct output *output, size_t events) {
    output->flight.delivered += events;
    output->status.waiting -= events;
    output->status.sent += events;
}

const struct event *const *flight_encode(struct output *output, size_t *count) {
    const struct event *const *events = unpack(output, count);
    parcels_clear(&output->parcels);
    output_retire_wire(output);
    output->settings->format->encode(output->settings->encoder, events, *count, &output->wire);
    pthread_mutex_lock(&output->lock);
    output->flight.encoded = !output->sink->consign; /* parcels outlast their connection */
    if (!wire_frame_count(&output->wire))            /* the format has no place for any of them */
        flight_count_as_sent(output, *count);
    pthread_mutex_unlock(&output->lock);
    return events;
}

void flight_count_settled_parcels(struct output *output) {
    struct parcel_counts counts = parcels_collect(&output->parcels, &output->wire, output->site);
    if (counts.refused) {
        log_event(output->site->log, LOG_WARNING, "events_refused",
                  json_pack("{ss sI ss}", "output", output->settings->name, "events",
                            (json_int_t)counts.refused, "refusal", counts.refusal));
        /* Until then, the flight is their only safe copy. */
        output->site->sync_refused(output->site->context);
    }
    pthread_mutex_lock(&output->lock);
    flight_count_as_sent(output, counts.sent);
    count_as_refused(output, counts.refused);
    pthread_mutex_unlock(&output->lock);
}
