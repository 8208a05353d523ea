#include "relay/route.h"

struct route {
    struct intake intake;
    struct pipeline *pipeline;
    struct gate_reader *reader;
    struct wire wire;
    size_t decision_sample;
    size_t until_sampled;
    /* Of the messages being delivered. */
    bool can_wait;
    bool may_go_on;
};

static bool log_decision(const struct pipeline *pipeline, const struct event *event) {
    uint64_t waiting = 0;
    event_find_kind(event);
    for (size_t i = 0; i < pipeline->exits.count; i++)
        waiting += output_status(pipeline->exits.outputs[i]).waiting;
    return log_event(
        pipeline->log, LOG_INFO, "rate_limit_decision",
        json_pack("{ss ss ss so so ss sI}", "pipeline", pipeline->settings->gate.name,
                  "disposition", weir_disposition_name(weir_reason_disposition(event->reason)),
                  "reason", weir_reason_name(event->reason), "source",
                  json_from_text(event->source), "event_type", json_from_text(event->kind_name),
                  "severity", weir_severity_name(event->severity), "queue_depth",
                  (json_int_t)waiting));
}

static void log_decisions(struct route *route, const struct event *events, size_t count) {
    bool is_heard = true;
    for (; route->until_sampled < count; route->until_sampled += route->decision_sample)
        is_heard = is_heard && log_decision(route->pipeline, &events[route->until_sampled]);
    route->until_sampled -= count;
}

static void count_events(struct pipeline *pipeline, const struct event *events, size_t count) {
    struct tally tally = {0};
    tally_add(&tally, events, count);
    uint64_t received = tally_received(&tally);
    double latency = in_seconds(clock_monotonic() - events->arrival.monotonic);
    size_t bucket = 0;
    while (bucket < LATENCY_BUCKETS && latency > LATENCY_BOUNDS[bucket])
        bucket++;
    pthread_mutex_lock(&pipeline->counts_lock);
    tally_merge(&pipeline->counts.tally, &tally);
    pipeline->counts.latency[bucket] += received;
    pipeline->counts.latency_sum += latency * (double)received;
    pthread_mutex_unlock(&pipeline->counts_lock);
}

static void tell_senders(const struct event *events, size_t count) {
    for (const struct event *event = events, *end = events + count; event < end;) {
        const struct sender *sender = event->sender;
        unsigned judged = 0;
        unsigned held_back = 0;
        for (; event < end && event->sender == sender; event++) {
            bool is_judged = !(event->flags & EVENT_CONTROL);
            judged += is_judged;
            held_back +=
                is_judged & reason_is_among(event->reason, REJECTED_REASONS | HELD_REASONS);
        }
        if (sender->outcome) {
            sender->outcome->held_back += held_back;
            sender->outcome->passed += judged - held_back;
        }
    }
}

static void on_judged(struct event *events, size_t count, void *context) {
    struct route *route = context;
    struct pipeline *pipeline = route->pipeline;
    struct sending sending = {route->can_wait ? LIVE_FROM_A_STREAM : LIVE_FROM_DATAGRAMS, events,
                              .count = count, .wire = &route->wire};
    exits_send(&pipeline->exits, &sending);
    route->may_go_on &= !sending.is_disk_behind;
    if (sending.has_deferred) {
        batch_find_kinds(events, count);
        route->may_go_on &= deferrals_add(pipeline->deferrals, events, count, route->can_wait);
    }
    if (!route->can_wait)
        tell_senders(events, count);
    samples_offer(&pipeline->samples, events, count, sending.has_deferred || sending.has_rejected);
    costs_note(history_costs(pipeline->history), events, count);
    count_events(pipeline, events, count);
    if (route->decision_sample)
        log_decisions(route, events, count);
}

static bool deliver(struct intake *intake, const struct message *messages, size_t count,
                    bool can_wait) {
    struct route *route = (struct route *)intake;
    route->can_wait = can_wait;
    route->may_go_on = true;
    gate_read(route->reader, messages, count, clock_now());
    gate_flush(route->reader);
    return route->may_go_on;
}

static bool is_ready(struct intake *intake) {
    const struct pipeline *pipeline = ((struct route *)intake)->pipeline;
    const struct exits *exits = &pipeline->exits;
    return exits_are_ready(exits) && (!exits->writer || (spool_writer_is_ready(exits->writer) &&
                                                         !deferrals_are_full(pipeline->deferrals)));
}

static bool can_secure(struct intake *intake) {
    return exits_can_secure(&((struct route *)intake)->pipeline->exits);
}

static struct weir *lock_engine(struct intake *intake) {
    return gate_lock(((struct route *)intake)->pipeline->gate);
}

static void unlock_engine(struct intake *intake) {
    gate_unlock(((struct route *)intake)->pipeline->gate);
}

static struct intake *route_new(struct pipeline *pipeline, size_t decision_sample) {
    struct route *route = g_new0(struct route, 1);
    route->intake =
        (struct intake){deliver, is_ready, can_secure, lock_engine, .unlock_engine = unlock_engine};
    route->pipeline = pipeline;
    route->reader = gate_reader_new(pipeline->gate, on_judged, route);
    gate_reader_use_leases(route->reader);
    route->decision_sample = decision_sample;
    return &route->intake;
}

static void route_free(void *intake) {
    struct route *route = (struct route *)intake;
    gate_reader_free(route->reader);
    wire_free(&route->wire);
    g_free(route);
}

void routes_open(struct pipeline *pipeline, const struct settings *settings) {
    pipeline->routes = g_ptr_array_new_with_free_func(route_free);
    for (size_t i = 0; i < settings->workers; i++)
        g_ptr_array_add(pipeline->routes, route_new(pipeline, settings->decision_sample));
}

void routes_close(struct pipeline *pipeline) {
    g_clear_pointer(&pipeline->routes, g_ptr_array_unref);
}
