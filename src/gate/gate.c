/* The gate's life, its lock, and the events that come back from the disk. */
#include "gate/state.h"

#include "engine/alarms.h"
#include "gate/fields.h"
#include "gate/leases.h"
#include "gate/mutes.h"
#include "gate/naming.h"

static struct weir_class classify(const struct weir_event *question, void *context) {
    const struct inquiry *inquiry = context;
    return naming_classify(inquiry->settings, inquiry->events[question - inquiry->questions]);
}

static size_t read_fields(const struct weir_event *question, struct weir_field *fields,
                          struct weir_field_words *words, void *context) {
    const struct inquiry *inquiry = context;
    size_t index = question - inquiry->questions;
    size_t count =
        inquiry->forecast && !words ? forecast_fields(inquiry->forecast, index, fields) : 0;
    return count ? count : fields_read(inquiry->events[index], fields, words);
}

static void read_kind(const struct weir_event *question, void *context) {
    const struct inquiry *inquiry = context;
    size_t index = question - inquiry->questions;
    event_find_kind(inquiry->events[index]);
    question_add_kind(&inquiry->questions[index], inquiry->events[index]);
}

struct gate *gate_new(const struct gate_settings *settings, uint64_t secret, GError **error) {
    struct weir_settings engine_settings = settings->engine;
    engine_settings.secret = secret;
    engine_settings.classify = classify;
    engine_settings.read_kind = read_kind;
    engine_settings.read_fields = settings->format->is_text ? read_fields : NULL;
    struct weir *engine = weir_new(&engine_settings);
    if (!engine) {
        fail(error, "no memory for %zu sources; lower max_sources", engine_settings.max_sources);
        return NULL;
    }
    struct gate *gate = g_new0(struct gate, 1);
    gate->settings = settings;
    gate->engine = engine;
    gate->secret = secret;
    gate->folds = fold_counts_new(secret);
    gate->last_words = last_words_new(secret, gate_word_outlet(gate));
    last_words_configure(gate->last_words, settings);
    gate->holds = holds_new(secret);
    holds_configure(gate->holds, settings);
    gate->announcer = announcer_new(settings);
    gate->mutes = mutes_new(gate);
    pthread_mutex_init(&gate->lock, NULL);
    return gate;
}

void gate_free(struct gate *gate) {
    announcer_free(gate->announcer);
    fold_counts_free(gate->folds);
    last_words_free(gate->last_words);
    holds_free(gate->holds);
    weir_free(gate->engine);
    mutes_free(gate->mutes);
    g_free(gate);
}

struct weir *gate_lock(struct gate *gate) {
    pthread_mutex_lock(&gate->lock);
    return gate->engine;
}

struct weir *gate_lock_settled(struct gate *gate) {
    gate_lock(gate);
    leases_settle_all(gate);
    return gate->engine;
}

void gate_unlock(struct gate *gate) {
    pthread_mutex_unlock(&gate->lock);
}

void gate_note_waiting(struct gate *gate, weir_time now) {
    weir_time oldest[WEIR_LANES] = {INT64_MAX, INT64_MAX, INT64_MAX};
    if (gate->queues.find_oldest)
        gate->queues.find_oldest(oldest, gate->queues.context);
    weir_note_waiting(gate->engine, now, oldest);
}

bool gate_release_one(struct gate *gate, struct event *event, weir_time now) {
    struct weir_event question = question_of(event);
    struct inquiry inquiry = {gate->settings, &event, &question, NULL};
    question.time = now;
    if (!holds_release(gate->holds, gate->engine, (struct plea){event, &question, &inquiry}))
        return false;
    if (event->alarm)
        gate_note_alarm(gate, event, event_is_admitted(event), false);
    return true;
}

size_t gate_release(struct gate *gate, struct event *events, size_t count, gate_judged *send,
                    void *context) {
    weir_time now = clock_monotonic();
    size_t released = 0;
    gate_lock(gate);
    gate_note_waiting(gate, now);
    while (released < count &&
           (events[released].flags & EVENT_MARK || gate_release_one(gate, &events[released], now)))
        released++;
    if (released)
        send(events, released, context);
    gate_unlock(gate);
    return released;
}

void gate_use_queues(struct gate *gate, struct gate_queues queues) {
    gate->queues = queues;
}

struct weir *gate_engine(struct gate *gate) {
    return gate->engine;
}

struct holds *gate_holds(struct gate *gate) {
    return gate->holds;
}

static bool is_outdated(struct weir *engine, const struct event *event,
                        const struct weir_event *question) {
    const struct alarm *alarm = alarms_find(engine, question, false);
    return alarm && (event->severity == WEIR_CLEARED ? alarm->raised : alarm->cleared) >=
                        event->arrival.wall;
}

void gate_replay(struct gate *gate, struct event *events, size_t count, gate_judged *send,
                 void *context) {
    weir_time now = clock_monotonic();
    struct weir *engine = gate_lock(gate);
    gate_note_waiting(gate, now);
    for (struct event *event = events; event < events + count; event++) {
        struct weir_event question = question_of(event);
        question.time = now;
        event->reason =
            event->alarm && is_outdated(engine, event, &question) ? WEIR_SUPERSEDED : WEIR_ALLOWED;
        event->lane = WEIR_LANE_ORDINARY;
        if (event->alarm && event_is_admitted(event)) {
            weir_forwarded(engine, &question, WEIR_LANE_ORDINARY);
            gate_note_alarm(gate, event, true, false);
        }
    }
    send(events, count, context);
    gate_unlock(gate);
}

void gate_restore_waiting(struct gate *gate, const struct event *event) {
    struct weir_event question = question_of(event);
    alarms_restore_waiting(gate_lock(gate), &question, event->lane);
    gate_unlock(gate);
}

void gate_send_last_words_to(struct gate *gate, last_word_sender *send, void *context) {
    gate->send_last_word = send;
    gate->last_word_context = context;
}

uint64_t gate_count_last_words(struct gate *gate) {
    gate_lock(gate);
    uint64_t count = gate->last_words_sent;
    gate_unlock(gate);
    return count;
}

uint64_t gate_count_leased(struct gate *gate) {
    gate_lock(gate);
    uint64_t count = gate->leased;
    gate_unlock(gate);
    return count;
}
