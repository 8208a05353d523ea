/* The block that is being sent: where it comes from, and what becomes of its events. */
#include "output/state.h"

#include "base/check.h"
#include "format/common/lines.h"

/* Workers queue a little out of the order of arrival. */
static const weir_time LARGEST_DISORDER = WEIR_SECOND;

void wire_retire(struct output *output) {
    if (output->sink && output->sink->linger)
        tail_keep(&output->tail, &output->wire, output->sink);
    else
        wire_clear(&output->wire);
}

/* ---- Taking ---- */

/* Returns how many of its records were done before, and leaves in the block when it was born. */
static size_t look_into(struct block *block, uint64_t first_left) {
    struct record record = {0};
    size_t done = 0;
    for (struct record_cursor rest = block_records(block);
         record_next(&rest, &record) && record.number < first_left;)
        done++;
    block->born = record.event.arrival.monotonic;
    return done;
}

/* Needs the lock. */
static void make_current(struct output *output, struct current current, bool is_of_this_run) {
    struct lane *lane = &output->lanes[current.lane];
    output->current = current;
    if (is_of_this_run)
        lane->oldest = MAX(lane->oldest, current.block->born - LARGEST_DISORDER);
}

static enum loading take_from_disk(struct output *output, size_t index) {
    struct lane *lane = &output->lanes[index];
    if (!lane->disk || !queue_records(lane->disk))
        return NOT_THERE;
    struct block *block = block_new();
    struct place place;
    enum loading loading = queue_load_first(lane->disk, block, &place);
    size_t done = loading == LOADED ? look_into(block, place.number) : 0;
    pthread_mutex_lock(&output->lock);
    if (loading == LOADED)
        make_current(
            output,
            (struct current){block, index, done, true, place.segment, block->first, .noted = done},
            place.segment >= lane->first_own_segment);
    else
        block_free(block);
    lane->on_disk = queue_records(lane->disk);
    output_recount(output);
    pthread_mutex_unlock(&output->lock);
    return loading;
}

static enum loading take_from_memory(struct output *output, size_t lane) {
    pthread_mutex_lock(&output->lock);
    struct block *block = block_queue_take(&output->lanes[lane].memory);
    if (block)
        make_current(output, (struct current){block, .lane = lane}, true);
    output_recount(output);
    pthread_mutex_unlock(&output->lock);
    return block ? LOADED : NOT_THERE;
}

static void wait_for_a_descriptor(const struct output *output) {
    g_autoptr(GError) error = NULL;
    fail(&error, "cannot open the backlog for now; raise the limit on open files");
    log_failure(output->site->log, "backlog_failed", output->settings->name, error);
    g_usleep(G_USEC_PER_SEC / 4);
}

static enum loading take_oldest(struct output *output, size_t lane) {
    if (lane == LANE_AGAIN && output->lanes[lane].memory.events)
        return take_from_memory(output, lane);
    enum loading loading = take_from_disk(output, lane); /* nothing may overtake what is there */
    return loading == NOT_THERE ? take_from_memory(output, lane) : loading;
}

bool current_take(struct output *output) {
    pthread_mutex_lock(&output->disk_lock);
    enum loading loading = output->current.block ? LOADED : NOT_THERE;
    for (size_t lane = 0; loading == NOT_THERE && lane < LANES; lane++)
        loading = take_oldest(output, lane);
    pthread_mutex_unlock(&output->disk_lock);
    if (loading == TRY_LATER)
        wait_for_a_descriptor(output);
    return loading == LOADED;
}

/* ---- Sending ---- */

/* A block that has waited has left the cache, and each record tells where the next one starts, so
 * the CPU could not look ahead by itself. Returns how much has now been asked for. */
static size_t fetch_ahead(struct record_cursor cursor, size_t fetched) {
    const size_t lead = 4096;
    for (; fetched < MIN(cursor.records.size, cursor.offset + lead); fetched += CACHE_LINE)
        __builtin_prefetch(cursor.records.data + fetched);
    return fetched;
}

static void unpack(struct output *output) {
    const struct block *block = output->current.block;
    size_t most = block->summary.events + 1;
    output->events.size = 0;
    struct record *records =
        (struct record *)buffer_reserve(&output->records, most * sizeof *records);
    const struct event **events =
        (const struct event **)buffer_reserve(&output->events, most * sizeof(void *));
    struct record_cursor rest = block_records(block);
    size_t count = 0;
    for (size_t fetched = 0; count + 1 < most; count++) {
        fetched = fetch_ahead(rest, fetched);
        records[count].sender = count ? records[count - 1].sender : (struct sender){0};
        if (!record_next(&rest, &records[count]))
            break;
        events[count] = &records[count].event;
    }
    output->events.size = count * sizeof(void *);
}

static const struct event *const *unsettled_events(struct output *output, size_t *count) {
    if (!output->current.is_unpacked)
        unpack(output);
    size_t unpacked = output->events.size / sizeof(void *);
    pthread_mutex_lock(&output->lock);
    output->current.is_unpacked = true;
    size_t skipped = MIN(output->current.settled, unpacked);
    pthread_mutex_unlock(&output->lock);
    *count = unpacked - skipped;
    return (const struct event *const *)output->events.data + skipped;
}

static void settle(struct output *output, size_t sent, size_t refused) {
    struct current *current = &output->current;
    pthread_mutex_lock(&output->lock);
    current->settled += sent + refused;
    CHECK(current->settled <= current->block->summary.events);
    *(current->lane == LANE_AGAIN ? &output->status.repeated : &output->status.sent) += sent;
    output->status.refused += refused;
    output_recount(output);
    pthread_mutex_unlock(&output->lock);
}

/* What an earlier release kept of traps and flows for a stream is their JSON, not their packets. */
static bool is_written_already(const struct output *output, const struct event *event) {
    return !output->settings->format->is_text && output->current.lane == LANE_AGAIN &&
           event->flags & EVENT_ONE_LINE && !event->context.size && !event->kind_name.size;
}

const struct event *const *current_encode(struct output *output, size_t *count) {
    const struct output_settings *settings = output->settings;
    const struct event *const *events = unsettled_events(output, count);
    parcels_clear(&output->parcels);
    wire_retire(output);
    size_t written = 0;
    while (written < *count && is_written_already(output, events[written]))
        written++;
    lines_add_payloads(&output->wire, &(struct line_style){.framing = settings->framing}, events,
                       written);
    settings->format->encode(settings->encoder, events + written, *count - written, &output->wire);
    pthread_mutex_lock(&output->lock);
    /* Parcels outlast their connection. */
    output->current.is_encoded = !settings->endpoints->transport->confirms;
    pthread_mutex_unlock(&output->lock);
    if (!wire_frame_count(&output->wire)) /* the format has no place for any of them */
        settle(output, *count, 0);
    return events;
}

void current_count_sent_frames(struct output *output, size_t first_frame) {
    size_t sent = wire_events(&output->wire, first_frame, output->wire.frames_sent);
    if (sent && !output->settings->format->is_text && output->sink->linger)
        tail_keep_events(&output->tail, unsettled_events(output, &(size_t){0}), sent);
    if (sent)
        settle(output, sent, 0);
}

void current_refuse_next_frame(struct output *output) {
    struct frame *frame = (struct frame *)wire_frame(&output->wire, output->wire.frames_sent++);
    size_t count;
    const struct event *const *events = unsettled_events(output, &count);
    for (size_t i = 0; i < MIN(frame->events, count); i++)
        output->site->reject(events[i], WEIR_REFUSED_DOWNSTREAM, NULL, output->site->context);
    settle(output, 0, frame->events);
    frame->events = 0; /* so that it is not sent again */
    pthread_mutex_lock(&output->lock);
    output->current.has_refusals = true;
    pthread_mutex_unlock(&output->lock);
}

void current_count_settled_parcels(struct output *output) {
    struct parcel_counts counts = parcels_collect(&output->parcels, &output->wire, output->site);
    if (counts.refused) {
        log_event(output->site->log, LOG_WARNING, "events_refused",
                  json_pack("{ss sI ss}", "output", output->settings->name, "events",
                            (json_int_t)counts.refused, "refusal", counts.refusal));
        /* Until then, this block is their only safe copy. */
        output->site->sync_rejected(output->site->context);
    }
    settle(output, counts.sent, counts.refused);
}

void current_open_bale(struct output *output) {
    struct block *bale = output->current.block;
    if (!bale || !block_is_bale(bale))
        return;
    parcels_clear(&output->parcels);
    wire_clear(&output->wire);
    pthread_mutex_lock(&output->disk_lock);
    struct block *opened = spill_open_bale(output, bale);
    pthread_mutex_lock(&output->lock);
    output->current.block = opened;
    pthread_mutex_unlock(&output->lock);
    pthread_mutex_unlock(&output->disk_lock);
    block_free(bale);
}

/* ---- Ending ---- */

/* Needs `disk_lock`. `rest` goes back to the head of the lane, and may be NULL. */
static void release(struct output *output, struct block *rest) {
    struct current *current = &output->current;
    spill_note_settled(output);
    pthread_mutex_lock(&output->lock);
    struct block_queue *memory = &output->lanes[current->lane].memory;
    block_queue_recycle(memory, current->block);
    if (rest)
        block_queue_put_back(memory, rest);
    *current = (struct current){0};
    output_recount(output);
    output->status.disk_failing &= output->status.waiting > 0;
    pthread_cond_broadcast(&output->progress);
    pthread_mutex_unlock(&output->lock);
}

static void sync_refusals(struct output *output) {
    if (output->current.has_refusals)
        output->site->sync_rejected(output->site->context);
    parcels_clear(&output->parcels);
}

void current_finish(struct output *output) {
    struct current *current = &output->current;
    sync_refusals(output);
    pthread_mutex_lock(&output->disk_lock);
    pthread_mutex_lock(&output->lock);
    /* Records that could not be unpacked were never sent. */
    output->status.dropped += current->block->summary.events - current->settled;
    current->settled = current->block->summary.events;
    pthread_mutex_unlock(&output->lock);
    release(output, NULL);
    pthread_mutex_unlock(&output->disk_lock);
    progress_notify(output->site->progress);
}

void current_put_back(struct output *output) {
    current_open_bale(output);
    const struct current *current = &output->current;
    if (!current->block)
        return;
    sync_refusals(output);
    size_t count;
    const struct event *const *events = unsettled_events(output, &count);
    pthread_mutex_lock(&output->disk_lock);
    struct block *rest = current->is_on_disk || !count ? NULL : block_new();
    for (size_t i = 0; rest && i < count; i++)
        block_add(rest, events[i]);
    if (rest) {
        rest->sequence = current->block->sequence;
        rest->born = current->block->born;
    }
    release(output, rest);
    pthread_mutex_unlock(&output->disk_lock);
}
