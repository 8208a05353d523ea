/* The gate's life, its lock, and the events that come back from the disk. */
#include "gate/state.h"

#include "gate/naming.h"

static struct weir_class classify(const struct weir_event *question, void *context) {
    const struct inquiry *inquiry = context;
    return naming_classify(inquiry->settings, inquiry->events[question - inquiry->questions]);
}

struct gate *gate_new(const struct gate_settings *settings, uint64_t secret, GError **error) {
    struct weir_settings engine_settings = settings->engine;
    engine_settings.secret = secret;
    engine_settings.classify = classify;
    struct weir *engine = weir_new(&engine_settings);
    if (!engine) {
        fail(error, "no memory for %zu sources; lower max_sources", engine_settings.max_sources);
        return NULL;
    }
    struct gate *gate = g_new0(struct gate, 1);
    gate->settings = settings;
    gate->engine = engine;
    gate->secret = secret;
    gate->folds = settings->fold_window ? folds_new(settings->fold_window, secret) : NULL;
    gate->holds = holds_new(secret);
    holds_configure(gate->holds, settings);
    gate->announcer = announcer_new(settings);
    pthread_mutex_init(&gate->lock, NULL);
    return gate;
}

void gate_free(struct gate *gate) {
    announcer_free(gate->announcer);
    folds_free(gate->folds);
    holds_free(gate->holds);
    alarm_watch_stop(&gate->watch);
    weir_free(gate->engine);
    g_free(gate);
}

struct weir *gate_lock(struct gate *gate) {
    pthread_mutex_lock(&gate->lock);
    return gate->engine;
}

void gate_unlock(struct gate *gate) {
    pthread_mutex_unlock(&gate->lock);
}

bool gate_release_one(struct gate *gate, struct event *event, weir_time now) {
    struct weir_event question = question_of(event);
    struct inquiry inquiry = {gate->settings, &event, &question};
    question.time = now;
    if (!holds_release(gate->holds, gate->engine, (struct plea){event, &question, &inquiry}))
        return false;
    alarm_watch_note(&gate->watch, event, event_is_admitted(event));
    return true;
}

size_t gate_release(struct gate *gate, struct event *events, size_t count, gate_judged *send,
                    void *context) {
    weir_time now = clock_monotonic();
    size_t released = 0;
    gate_lock(gate);
    while (released < count &&
           (events[released].flags & EVENT_MARK || gate_release_one(gate, &events[released], now)))
        released++;
    if (released)
        send(events, released, context);
    gate_unlock(gate);
    return released;
}

void gate_use_shelf(struct gate *gate) {
    gate->has_shelf = true;
}

struct holds *gate_lock_holds(struct gate *gate) {
    gate_lock(gate);
    return gate->holds;
}

bool gate_replay(struct gate *gate, struct event *events, size_t count, gate_judged *send,
                 void *context) {
    struct weir *engine = gate_lock(gate);
    bool is_allowed = alarm_watch_allows(&gate->watch, events, count, clock_monotonic());
    for (size_t i = 0; is_allowed && i < count; i++) {
        struct weir_event question = question_of(&events[i]);
        if (question.alarm)
            weir_forwarded(engine, &question, WEIR_LANE_ORDINARY);
    }
    if (is_allowed)
        send(events, count, context);
    gate_unlock(gate);
    return is_allowed;
}
