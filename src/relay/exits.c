#include "relay/exits.h"

#include "base/check.h"

struct selection {
    size_t count;
    const struct event *events[BATCH_EVENTS];
};

/* One call's scratch space. */
struct sorting {
    struct selection streams[STREAM_REJECTED + 1];
    struct selection share;
    bool has_alarm;
    bool is_exceptional;           /* some event was not simply taken */
    uint64_t routes[BATCH_EVENTS]; /* only where outputs have filters */
    uint64_t all_routes;
    uint8_t fates[BATCH_EVENTS];
    bool is_taken[BATCH_EVENTS]; /* by an output that is up */
};

/* Returns false, at the first event that is not simply admitted, if there is one. */
static bool select_all(struct sorting *sorting, struct sending *sending) {
    struct selection *admitted = &sorting->streams[STREAM_ADMITTED];
    const struct event *events = sending->events;
    size_t count = sending->count;
    for (size_t i = 0; i < count; i++) {
        const struct event *event = admitted->events[i] = &events[i];
        if ((event->reason ^ WEIR_ALLOWED) | event->shadow_reason | event->superseded |
            (event->flags & EVENT_CONTROL) | event->alarm)
            return false;
    }
    memcpy(sorting->streams[STREAM_ALL].events, admitted->events, count * sizeof(void *));
    sorting->streams[STREAM_ALL].count = admitted->count = count;
    sorting->streams[STREAM_REJECTED].count = 0;
    sorting->has_alarm = sending->has_deferred = sending->has_rejected = false;
    return true;
}

static void select_streams(struct sorting *sorting, struct sending *sending) {
    struct selection *streams = sorting->streams;
    size_t counts[STREAM_REJECTED + 1] = {0};
    bool has_deferred = false;
    uint64_t alarms = 0;
    for (const struct event *event = sending->events, *end = event + sending->count; event < end;
         event++) {
        bool is_sound = !reason_is_among(event->reason, UNSOUND_REASONS);
        for (size_t stream = 0; stream < G_N_ELEMENTS(counts); stream++)
            streams[stream].events[counts[stream]] = event;
        counts[STREAM_ADMITTED] += event_is_admitted(event);
        counts[STREAM_REJECTED] += (event_is_rejected(event) && is_sound) || event->shadow_reason ||
                                   event->flags & EVENT_CONTROL;
        counts[STREAM_ALL] += is_sound;
        has_deferred |= event_is_held(event) | (event->superseded != 0);
        alarms |= event->alarm;
    }
    for (size_t stream = 0; stream < G_N_ELEMENTS(counts); stream++)
        streams[stream].count = counts[stream];
    sorting->has_alarm = alarms;
    sending->has_deferred = has_deferred;
    sending->has_rejected = counts[STREAM_REJECTED];
}

/* Which bit of a route stands for the output; 0 if it has no filter. */
static uint64_t route_bit(const struct exits *exits, size_t index) {
    size_t before = 0;
    for (size_t i = 0; i < index; i++)
        before += exits->settings[i].filter.alarm_bit != 0;
    return (uint64_t)(exits->settings[index].filter.alarm_bit != 0) << before % 64;
}

/* NULL if the output gets none. */
static const struct selection *select_for(struct sorting *sorting, const struct sending *sending,
                                          const struct output_settings *output, uint64_t bit) {
    if (sending->departure == ANNOUNCED)
        return sending->only || output->announcements ? &sorting->streams[STREAM_ALL] : NULL;
    if (!output_has_events(output) ||
        (sending->departure == RETURNING && output->stream != STREAM_ADMITTED))
        return NULL;
    const struct selection *stream = &sorting->streams[output->stream];
    if (output->share == SHARE_ALL && !bit)
        return stream;
    if (bit & ~sorting->all_routes)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < stream->count; i++) {
        const struct event *event = sorting->share.events[count] = stream->events[i];
        count +=
            (!bit || sorting->routes[event - sending->events] & bit) && output_takes(output, event);
    }
    sorting->share.count = count;
    return &sorting->share;
}

static void offer_to(struct exits *exits, size_t index, struct sorting *sorting,
                     const struct sending *sending) {
    struct output *output = exits->outputs[index];
    const struct selection *selection =
        select_for(sorting, sending, &exits->settings[index], route_bit(exits, index));
    if (!selection || !selection->count || (sending->only && sending->only != output))
        return;
    bool has_others = exits->count > 1 || exits->routing;
    bool is_up = output_lag(output) != UINT64_MAX;
    bool are_copies[BATCH_EVENTS];
    uint8_t fates[BATCH_EVENTS];
    for (size_t i = 0; has_others && i < selection->count; i++)
        are_copies[i] = sorting->is_taken[selection->events[i] - sending->events];
    const struct offer offer = {selection->events,
                                selection->count,
                                has_others ? are_copies : NULL,
                                .can_wait = sending->departure == LIVE_FROM_A_STREAM ||
                                            sending->departure == RETURNING,
                                .may_write = sending->departure != RETURNING,
                                .wire = sending->wire};
    bool is_taken = output_offer(output, &offer, fates) == FATE_TAKEN;
    sorting->is_exceptional |= !is_taken;
    for (size_t i = 0; i < selection->count && (!is_taken || has_others); i++) {
        size_t at = selection->events[i] - sending->events;
        sorting->fates[at] |= is_taken ? FATE_TAKEN : fates[i];
        sorting->is_taken[at] |= is_up && (is_taken || fates[i] != FATE_DROPPED);
    }
}

/* The output that lags least comes first, so that it has the copy that never gives way. Those that
 * are down come last, since that one's filter may leave events to the others. */
static void offer_to_all(struct exits *exits, struct sorting *sorting,
                         const struct sending *sending) {
    uint64_t lags[exits->count + 1];
    size_t best = 0;
    for (size_t i = 0; i < exits->count; i++) {
        lags[i] = output_lag(exits->outputs[i]);
        best = lags[i] < lags[best] ? i : best;
    }
    memset(sorting->fates, 0, sending->count);
    memset(sorting->is_taken, 0, sending->count);
    sorting->is_exceptional = false;
    for (size_t i = 0; i < exits->count; i++)
        if (lags[(best + i) % exits->count] != UINT64_MAX)
            offer_to(exits, (best + i) % exits->count, sorting, sending);
    for (size_t i = 0; i < exits->count; i++)
        if (lags[i] == UINT64_MAX)
            offer_to(exits, i, sorting, sending);
}

static void apply_fates(const struct sorting *sorting, struct event *events, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!event_is_admitted(&events[i]) || events[i].flags & EVENT_CONTROL)
            continue;
        if (sorting->fates[i] & FATE_DEFERRED)
            events[i].reason = event_deferred_reason(&events[i]);
        else if (sorting->fates[i] == FATE_DROPPED)
            events[i].reason = WEIR_OUTPUT_FULL;
    }
}

static void count_unrouted(struct exits *exits, const struct sorting *sorting,
                           const struct sending *sending) {
    uint64_t count = 0;
    for (size_t i = 0; i < sending->count; i++)
        count += !sorting->fates[i] && event_is_admitted(&sending->events[i]);
    exits->unrouted += count;
}

static void spool_rejected_events(struct exits *exits, struct selection *rejected,
                                  struct sending *sending) {
    rejected->count = 0;
    for (size_t i = 0; i < sending->count; i++)
        if (event_is_rejected(&sending->events[i]))
            rejected->events[rejected->count++] = &sending->events[i];
    events_find_kinds(rejected->events, rejected->count);
    if (rejected->count)
        sending->is_disk_behind =
            spool_writer_add(exits->writer, rejected->events, rejected->count,
                             sending->departure != LIVE_FROM_DATAGRAMS) != WRITER_KEEPING_UP;
}

/* Notes in the spool when a raise or a clear was forwarded, so that no replay undoes it, even after
 * a restart. */
static void mark_alarms(struct exits *exits, const struct event *events, size_t count) {
    for (const struct event *event = events; event < events + count; event++) {
        if (!event->alarm || event_is_held(event))
            continue;
        if (event_is_rejected(event)) {
            exits->spools_alarms = true;
        } else if (exits->spools_alarms) {
            struct event mark = event_mark(event);
            spool_writer_add(exits->writer, &(const struct event *){&mark}, 1, false);
        }
    }
}

void exits_send(struct exits *exits, struct sending *sending) {
    struct sorting sorting;
    if (!CHECK(sending->count <= BATCH_EVENTS))
        return;
    if (!select_all(&sorting, sending))
        select_streams(&sorting, sending);
    sorting.all_routes = 0;
    if (exits->routing && sending->departure != ANNOUNCED)
        sorting.all_routes = routing_apply(exits->routing, sending->events, sending->count,
                                           sending->departure == RETURNING, sorting.routes);
    offer_to_all(exits, &sorting, sending);
    if (sending->departure == ANNOUNCED)
        return;
    if (exits->routing)
        count_unrouted(exits, &sorting, sending);
    if (sorting.is_exceptional)
        apply_fates(&sorting, sending->events, sending->count);
    if (exits->writer &&
        (sorting.is_exceptional || sorting.streams[STREAM_ADMITTED].count < sending->count))
        spool_rejected_events(exits, &sorting.share, sending);
    if (exits->writer && sorting.has_alarm)
        mark_alarms(exits, sending->events, sending->count);
}

void exits_reject(struct exits *exits, const struct event *event, enum weir_reason reason,
                  const char *refusal) {
    struct event rejected = *event;
    struct text tags[EVENT_TAGS];
    for (size_t tag = 0; tag < EVENT_TAGS; tag++)
        tags[tag] = event_tag(event, tag);
    rejected.tags = tags;
    if (refusal)
        event_set_tag(&rejected, TAG_REFUSAL, text_of(refusal));
    rejected.reason = reason;
    rejected.arrival.monotonic = MIN(rejected.arrival.monotonic, clock_monotonic());
    if (event->alarm)
        exits->spools_alarms = true;
    if (exits->writer)
        spool_writer_add(exits->writer, &(const struct event *){&rejected}, 1, true);
}

bool exits_are_ready(const struct exits *exits) {
    for (size_t i = 0; i < exits->count; i++)
        if (!output_is_ready(exits->outputs[i]) && output_has_events(&exits->settings[i]))
            return false;
    return true;
}

bool exits_have_one_up(const struct exits *exits) {
    return exits->site.outputs_up;
}

bool exits_can_secure(const struct exits *exits) {
    for (size_t i = 0; i < exits->count; i++)
        if (output_has_events(&exits->settings[i]) && !output_can_secure(exits->outputs[i]))
            return false;
    /* Only a write shows that the disk has recovered, so let one be tried now and then. */
    weir_time failure = exits->writer ? spool_writer_last_failure(exits->writer) : 0;
    return !failure || clock_monotonic() - failure > WEIR_SECOND;
}

static enum safety safety_of(const struct exits *exits, struct receipt receipt, bool has_open) {
    if (exits->progress.last_loss > receipt.begun)
        return NEVER_SAFE;
    return !has_open ? SAFE : exits->spool ? NOT_SAFE_YET : SAFE_IF_SENT;
}

static bool outputs_have_open(struct exits *exits, uint64_t sequence, bool is_patient) {
    bool has_open = false;
    for (size_t i = 0; i < exits->count; i++)
        has_open |= output_has_events(&exits->settings[i]) &&
                    output_has_open(exits->outputs[i], sequence, is_patient);
    return has_open;
}

enum safety exits_safety_of_outputs(struct exits *exits, struct receipt receipt, bool is_patient) {
    return safety_of(exits, receipt, outputs_have_open(exits, receipt.ended, is_patient));
}

enum safety exits_safety(struct exits *exits, struct receipt receipt, bool is_patient) {
    bool has_open = outputs_have_open(exits, receipt.ended, is_patient);
    has_open |= exits->writer && spool_writer_has_open(exits->writer, receipt.ended);
    return safety_of(exits, receipt, has_open);
}
