#include "relay/deferrals.h"

#include "gate/holds.h"
#include "relay/voice.h"

static void found(const struct event *event, void *context) {
    struct pipeline *pipeline = context;
    holds_restore(gate_lock_holds(pipeline->gate), event);
    gate_unlock(pipeline->gate);
}

static void lost(struct text source, enum weir_reason reason, uint64_t count, void *context) {
    struct pipeline *pipeline = context;
    holds_forget(gate_lock_holds(pipeline->gate), source, reason, count);
    gate_unlock(pipeline->gate);
    spool_count_evicted(pipeline->spool, count);
    log_event(pipeline->log, LOG_ERROR, "backlog_damaged",
              json_pack("{ss so sI}", "pipeline", pipeline->settings->gate.name, "source",
                        json_from_text(source), "events_lost", (json_int_t)count));
}

static void set_room(bool has_room, void *context) {
    struct pipeline *pipeline = context;
    holds_set_room(gate_lock_holds(pipeline->gate), has_room);
    gate_unlock(pipeline->gate);
}

static void send_released(struct event *events, size_t count, void *context) {
    struct pipeline *pipeline = context;
    size_t sent = 0;
    for (const struct event *event = events; event < events + count; event++) {
        if (event->reason == WEIR_SUPERSEDED)
            keeper_store(pipeline->keeper, &event, 1, true);
        else if (event_is_admitted(event))
            events[sent++] = *event;
    }
    pipeline_send_held_back(pipeline, events, sent, true);
}

/* In an outage the events are better off here: a backlog would leave faster than the limit. */
static bool can_send(const struct pipeline *pipeline) {
    bool is_any_up = false;
    for (size_t i = 0; i < pipeline->settings->output_count; i++)
        is_any_up |= output_status(pipeline->outputs[i]).connected;
    return is_any_up && pipeline_outputs_are_ready(pipeline);
}

static size_t take(struct event *events, size_t count, void *context) {
    struct pipeline *pipeline = context;
    return can_send(pipeline) ? gate_release(pipeline->gate, events, count, send_released, pipeline)
                              : 0;
}

static bool is_safe(weir_time taken, void *context) {
    const struct pipeline *pipeline = context;
    bool safe = true;
    for (size_t i = 0; i < pipeline->settings->output_count; i++)
        safe &= output_secure(pipeline->outputs[i], (struct receipt){taken, taken}, WEIR_SECOND) !=
                CUSTODY_PENDING;
    return safe;
}

struct shelf *deferrals_open(struct pipeline *pipeline) {
    gate_use_shelf(pipeline->gate);
    return shelf_open(pipeline->spool, pipeline->settings->directory,
                      (struct shelf_user){found, take, lost, is_safe, set_room, pipeline});
}

void deferrals_drop_overflow(struct pipeline *pipeline, struct event *events, size_t count) {
    if (!shelf_is_full(pipeline->shelf))
        return;
    struct holds *holds = gate_lock_holds(pipeline->gate);
    for (struct event *event = events; event < events + count; event++) {
        if (event->reason != WEIR_PRIORITY_PACED)
            continue;
        holds_forget(holds, event->source, event->reason, 1);
        event->reason = WEIR_OUTPUT_FULL;
    }
    gate_unlock(pipeline->gate);
}

/* So that the events which it made stale are still known as such after a restart. */
static void mark_superseded(struct pipeline *pipeline, const struct event *event) {
    struct event mark = event_mark(event);
    pipeline->holds_alarms = true; /* they will be among the rejected events */
    for (unsigned queues = event->superseded; queues; queues &= queues - 1) {
        mark.reason = WEIR_PRIORITY_PACED + __builtin_ctz(queues);
        keeper_hold(pipeline->keeper, &(const struct event *){&mark}, 1);
    }
    /* Asking has it synced at once: a crash before that would revive the alarm. */
    weir_time now = clock_monotonic();
    keeper_secure(pipeline->keeper, (struct receipt){now, now});
}

bool deferrals_store(struct pipeline *pipeline, const struct event *events, size_t count) {
    const struct event *held[BATCH_EVENTS];
    size_t held_count = 0;
    for (const struct event *event = events; event < events + count; event++) {
        if (event->superseded) {
            keeper_hold(pipeline->keeper, held, held_count);
            held_count = 0;
            mark_superseded(pipeline, event);
        }
        if (event_is_held(event))
            held[held_count++] = event;
    }
    enum keeper_load load = keeper_hold(pipeline->keeper, held, held_count);
    if (load == KEEPER_FAR_BEHIND)
        set_room(false, pipeline);
    return load == KEEPING_UP;
}
