#include "gate/gate.h"

#include "gate/announcer.h"
#include "gate/folds.h"
#include "gate/holds.h"
#include "gate/naming.h"
#include "gate/wrapping.h"

#include <pthread.h>

struct gate {
    const struct gate_settings *settings;
    pthread_mutex_t lock; /* guards the engine, folds and holds; taken once for each batch */
    struct weir *engine;
    struct folds *folds;
    struct holds *holds;
    bool has_shelf; /* else held events are only counted */
    struct announcer *announcer;
    uint64_t secret;
};

struct gate_reader {
    struct gate *gate;
    void *decoder;
    struct namer *namer;
    gate_judged *judged;
    void *context;
    bool is_recorded;
    bool has_wrappings;
    /* The events that are for the engine to judge, in its own terms. */
    struct event *asking[BATCH_EVENTS];
    struct weir_event questions[BATCH_EVENTS];
    struct weir_verdict verdicts[BATCH_EVENTS];
    struct batch batch;
};

/* Leads from a question back to its event. */
struct inquiry {
    const struct gate_settings *settings;
    struct event *const *events;
    const struct weir_event *questions;
};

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

static struct weir_event question_of(const struct event *event) {
    return (struct weir_event){
        .time = event->arrival.monotonic,
        .source = event->source.data,
        .source_size = event->source.size,
        .kind_name = event->kind_name.data,
        .kind = event->kind,
        .alarm = event->alarm,
        .size = event->payload.size,
        .severity = event->severity,
        .protect = event->flags & EVENT_PROTECTED,
        .opaque = event->flags & EVENT_OPAQUE,
    };
}

static size_t prepare_questions(struct gate_reader *reader) {
    struct batch *batch = &reader->batch;
    size_t count = 0;
    for (struct event *event = batch->events; event < batch->events + batch->count; event++) {
        event->policy = reader->gate->settings->policy_names[0];
        event->lane = WEIR_LANE_ORDINARY;
        event->shadow_reason = WEIR_ALLOWED;
        event->superseded = 0;
        reader->asking[count] = event;
        reader->questions[count] = question_of(event);
        count += event->reason == WEIR_ALLOWED && !(event->flags & EVENT_CONTROL);
    }
    return count;
}

static struct weir_verdict decide_alone(struct gate *gate, struct plea plea) {
    if (gate->folds && folds_absorb(gate->folds, plea.event))
        return (struct weir_verdict){.reason = WEIR_FOLDED, .lane = WEIR_LANE_ORDINARY};
    struct weir_verdict verdict = holds_decide(gate->holds, gate->engine, plea);
    if (gate->folds && weir_reason_disposition(verdict.reason) == WEIR_ADMITTED)
        folds_open(gate->folds, plea.event);
    else if (gate->folds && weir_reason_disposition(verdict.reason) == WEIR_DEFERRED)
        folds_end(gate->folds, plea.event);
    return verdict;
}

/* Where a verdict bears on the next event's, as with folds and holds, events go one at a time. */
static void decide(struct gate_reader *reader, size_t count) {
    struct gate *gate = reader->gate;
    const struct weir_event *questions = reader->questions;
    struct inquiry inquiry = {gate->settings, reader->asking, questions};
    bool are_independent = !gate->folds && !holds_concern_any(gate->holds);
    for (size_t first = 0, end; first < count; first = end + 1) {
        end = are_independent ? count : first;
        while (end < count && !gate->folds && !holds_concern(gate->holds, &questions[end]))
            end++;
        weir_decide(gate->engine, questions + first, end - first, reader->verdicts + first,
                    &inquiry);
        if (end < count)
            reader->verdicts[end] =
                decide_alone(gate, (struct plea){reader->asking[end], &questions[end], &inquiry});
    }
}

static const struct origin *origin_of(const struct event *event) {
    return (const struct origin *)event->sender;
}

static void decide_by_record_time(struct gate_reader *reader, size_t count) {
    const size_t looked_ahead = 32;
    struct gate *gate = reader->gate;
    struct inquiry inquiry = {gate->settings, reader->asking, reader->questions};
    bool are_independent = !gate->folds && !holds_concern_any(gate->holds);
    for (size_t i = 0; i < reader->batch.count; i++)
        reader->batch.events[i].arrival.wall = origin_of(&reader->batch.events[i])->wall;
    for (size_t i = 0; i < count; i++) {
        struct weir_event *question = &reader->questions[i];
        if (i % looked_ahead == 0)
            weir_expect(gate->engine, question, MIN(looked_ahead, count - i));
        weir_enter_record(gate->engine, question, &origin_of(reader->asking[i])->record);
        if (are_independent)
            weir_decide(gate->engine, question, 1, &reader->verdicts[i], &inquiry);
        else
            reader->verdicts[i] =
                decide_alone(gate, (struct plea){reader->asking[i], question, &inquiry});
        weir_leave_record(gate->engine);
    }
}

static void apply_verdict(const struct gate_settings *settings, struct weir_verdict verdict,
                          struct event *event) {
    bool spared = settings->shadow && weir_reason_disposition(verdict.reason) == WEIR_REJECTED;
    event->reason = spared ? WEIR_ALLOWED : verdict.reason;
    event->shadow_reason = spared ? verdict.reason : WEIR_ALLOWED;
    /* The engine does not follow the alarms that it rejects, so in shadow mode none may overtake.
     */
    event->lane = settings->shadow && event->alarm ? WEIR_LANE_ORDINARY : verdict.lane;
    event->policy = settings->policy_names[verdict.policy];
}

static void judge(struct batch *batch, void *context) {
    struct gate_reader *reader = context;
    struct gate *gate = reader->gate;
    if (reader->has_wrappings)
        wrapping_restore_envelopes(batch);
    namer_name(reader->namer, batch);
    size_t count = prepare_questions(reader);

    gate_lock(gate);
    (reader->is_recorded ? decide_by_record_time : decide)(reader, count);
    gate_unlock(gate);

    for (size_t i = 0; i < count; i++)
        apply_verdict(gate->settings, reader->verdicts[i], reader->asking[i]);
    reader->judged(batch->events, batch->count, reader->context);
    if (gate->settings->format->settled)
        gate->settings->format->settled(reader->decoder, batch->events, batch->count);
}

struct gate_reader *gate_reader_new(struct gate *gate, gate_judged *judged, void *context) {
    struct gate_reader *reader = g_new0(struct gate_reader, 1);
    reader->gate = gate;
    reader->decoder = gate->settings->format->new_decoder(gate->settings->format_settings);
    reader->namer = namer_new(gate->settings);
    reader->judged = judged;
    reader->context = context;
    reader->batch.consume = judge;
    reader->batch.context = reader;
    return reader;
}

void gate_reader_free(struct gate_reader *reader) {
    reader->gate->settings->format->free_decoder(reader->decoder);
    namer_free(reader->namer);
    g_free(reader);
}

void gate_read(struct gate_reader *reader, const struct message *messages, size_t count,
               struct moment arrival) {
    const struct format *format = reader->gate->settings->format;
    reader->batch.arrival = arrival;
    reader->is_recorded = count && messages->flags & MESSAGE_RECORDED;
    for (size_t i = 0; i < count; i++) {
        /* A batch is larger than the nearest cache. */
        const char *soon = messages[MIN(i + 2, count - 1)].bytes.data;
        __builtin_prefetch(soon);
        __builtin_prefetch(soon + 64);
        __builtin_prefetch(soon + 128);
        format->decode(reader->decoder, &messages[i], &reader->batch);
        if (G_UNLIKELY(messages[i].flags & MESSAGE_WRAPPED)) {
            wrapping_apply(&messages[i], &reader->batch);
            reader->has_wrappings = true;
        }
    }
}

void gate_flush(struct gate_reader *reader) {
    batch_flush(&reader->batch);
    reader->has_wrappings = false;
}

/* Needs the lock. */
static bool release(struct gate *gate, struct event *event, weir_time now) {
    struct weir_event question = question_of(event);
    struct inquiry inquiry = {gate->settings, &event, &question};
    question.time = now;
    return holds_release(gate->holds, gate->engine, (struct plea){event, &question, &inquiry});
}

size_t gate_release(struct gate *gate, struct event *events, size_t count, gate_judged *send,
                    void *context) {
    weir_time now = clock_monotonic();
    size_t released = 0;
    gate_lock(gate);
    while (released < count &&
           (events[released].flags & EVENT_MARK || release(gate, &events[released], now)))
        released++;
    if (released)
        send(events, released, context);
    gate_unlock(gate);
    return released;
}

struct holds *gate_lock_holds(struct gate *gate) {
    gate_lock(gate);
    gate->has_shelf = true;
    return gate->holds;
}

struct tick {
    struct gate *gate;
    weir_time now;
    const struct gate_voice *voice;
};

static void on_notice(enum weir_phase phase, const struct weir_storm *storm, void *context) {
    const struct tick *tick = context;
    announcer_note_storm(tick->gate->announcer, phase, storm);
    if (tick->voice->observe)
        tick->voice->observe(phase, storm, tick->voice->context);
}

static void on_fold(struct event *final, uint64_t count, bool state_changed, void *context) {
    const struct tick *tick = context;
    struct gate *gate = tick->gate;
    announcer_note_fold(gate->announcer, final, count);
    if (!state_changed)
        return;
    struct weir_event question = question_of(final);
    final->lane =
        weir_forwarded(gate->engine, &question,
                       final->severity > WEIR_MINOR ? WEIR_LANE_PRIORITY : WEIR_LANE_ORDINARY);
    final->flags |= EVENT_ANNOUNCEMENT;
    if (!gate->settings->shadow)
        tick->voice->release(final, tick->voice->context);
}

static bool imagine_release(struct event *event, void *context) {
    const struct tick *tick = context;
    return release(tick->gate, event, tick->now);
}

void gate_tick(struct gate *gate, struct moment now, bool last, const struct gate_voice *voice) {
    struct tick tick = {gate, now.monotonic, voice};
    if (gate->settings->format->tick)
        gate->settings->format->tick(gate->settings->format_settings, now, last);
    struct weir *engine = gate_lock(gate);
    weir_tick(engine, now.monotonic, on_notice, &tick);
    holds_tick(gate->holds, now.monotonic);
    if (!gate->has_shelf)
        holds_imagine(gate->holds, imagine_release, &tick);
    if (last)
        weir_end_storms(engine, on_notice, &tick);
    if (gate->folds)
        folds_report(gate->folds, now.monotonic, last, on_fold, &tick);
    gate_unlock(gate);
    announcer_speak(gate->announcer, now, voice);
}

bool gate_is_quiet(struct gate *gate) {
    struct weir_storm storm;
    bool quiet = !weir_list_storms(gate_lock(gate), &storm, 1) &&
                 (!gate->folds || folds_are_closed(gate->folds)) && !holds_count(gate->holds);
    gate_unlock(gate);
    return quiet;
}

void gate_change(struct gate *gate, const struct gate_settings *settings,
                 const struct gate_voice *voice) {
    struct weir *engine = gate_lock(gate);
    if (gate->folds)
        folds_report(gate->folds, clock_monotonic(), true, on_fold, &(struct tick){gate, 0, voice});
    folds_free(gate->folds);
    gate->folds = settings->fold_window ? folds_new(settings->fold_window, gate->secret) : NULL;
    if (!weir_reconfigure(engine, &settings->engine))
        g_error("out of memory");
    holds_configure(gate->holds, settings);
    gate->settings = settings;
    gate_unlock(gate);
    announcer_change(gate->announcer, settings);
}

void gate_note_replayed(struct gate *gate, const struct event *events, size_t count) {
    struct weir *engine = gate_lock(gate);
    for (size_t i = 0; i < count; i++) {
        struct weir_event question = question_of(&events[i]);
        if (question.alarm)
            weir_forwarded(engine, &question, WEIR_LANE_ORDINARY);
    }
    gate_unlock(gate);
}
