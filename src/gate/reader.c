/* One thread's way from messages to verdicts. */
#include "gate/state.h"

#include "base/aligned.h"
#include "engine/alarms.h"
#include "gate/identity.h"
#include "gate/leases.h"
#include "gate/mute_matcher.h"
#include "gate/naming.h"
#include "gate/traces.h"
#include "gate/wrapping.h"
#include "scan/vector.h"

struct gate_reader {
    struct batch batch; /* first, so that its events start at cache lines */
    struct gate *gate;
    void *decoder;
    struct namer *namer;
    struct traces *traces;
    struct forecast *forecast;
    struct mute_matcher *mutes;
    struct leases *leases; /* may be NULL */
    bool meets_mutes;
    gate_judged *judged;
    void *context;
    bool is_recorded;
    bool has_wrappings;
    bool has_alarms;
    uint64_t events_before;        /* this batch */
    uint64_t hashes[BATCH_EVENTS]; /* of each event's source */
    /* The events that are for the engine to judge, in its own terms. */
    struct event *asking[BATCH_EVENTS];
    struct weir_event questions[BATCH_EVENTS];
    struct weir_verdict verdicts[BATCH_EVENTS];
};

HOT_LOOP static void hash_sources(struct gate_reader *reader) {
    const struct weir *engine = reader->gate->engine;
    struct text hashed = {NULL, SIZE_MAX};
    uint64_t hash = 0;
    for (size_t i = 0, count = reader->batch.count; i < count; i++) {
        struct text source = reader->batch.events[i].source;
        if (source.data != hashed.data || source.size != hashed.size)
            hash = weir_hash_source(engine, source.data, source.size);
        hashed = source;
        reader->hashes[i] = hash;
    }
}

/* For the events at those places, or for the first `count` if they are NULL. */
__attribute__((flatten, noinline)) static size_t
write_questions(struct gate_reader *reader, const uint16_t *places, size_t count) {
    const char *default_policy = reader->gate->settings->policy_names[0];
    size_t asked = 0;
    uint64_t alarms = 0;
    for (size_t i = 0; i < count; i++) {
        size_t place = places ? places[i] : i;
        struct event *event = &reader->batch.events[place];
        event->policy = default_policy;
        alarms |= event->alarm;
        if (G_UNLIKELY(!event_awaits_verdict(event)))
            continue;
        reader->asking[asked] = event;
        question_write(&reader->questions[asked], event);
        reader->questions[asked++].source_hash = reader->hashes[place];
    }
    reader->has_alarms = alarms;
    return asked;
}

/* Where a verdict bears on the next event's, as with holds, events go one at a time. */
static void decide(struct gate_reader *reader, size_t first, size_t count) {
    struct gate *gate = reader->gate;
    struct weir_event *questions = reader->questions;
    struct inquiry inquiry = {gate->settings, reader->asking, questions, reader->forecast};
    bool are_independent = !holds_concern_any(gate->holds);
    for (size_t last = first + count, end; first < last; first = end + 1) {
        end = are_independent ? last : first;
        while (end < last && !holds_concern(gate->holds, &questions[end]))
            end++;
        weir_decide(gate->engine, questions + first, end - first, reader->verdicts + first,
                    &inquiry);
        if (end < last)
            reader->verdicts[end] =
                holds_decide(gate->holds, gate->engine,
                             (struct plea){reader->asking[end], &questions[end], &inquiry});
    }
}

static void decide_unless_muted(struct gate_reader *reader, size_t first, size_t count) {
    size_t last = first + count;
    for (size_t i = first; reader->meets_mutes && i < last; i++) {
        if (!mute_matcher_matches(reader->mutes, reader->asking[i]))
            continue;
        if (first < i)
            decide(reader, first, i - first);
        first = i + mute_matcher_holds(reader->mutes, reader->asking[i]);
        reader->verdicts[i] = (struct weir_verdict){WEIR_MUTED, .lane = WEIR_LANE_ORDINARY,
                                                    .need = WEIR_NEEDS_LITTLE};
    }
    decide(reader, first, last - first);
}

static void decide_by_record_time(struct gate_reader *reader, size_t count) {
    const size_t looked_ahead = 32;
    struct weir *engine = reader->gate->engine;
    for (size_t i = 0; i < reader->batch.count; i++)
        reader->batch.events[i].arrival.wall = reader->batch.events[i].meta->origin->wall;
    for (size_t i = 0; i < count; i++) {
        struct weir_event *question = &reader->questions[i];
        if (i % looked_ahead == 0)
            weir_expect(engine, question, MIN(looked_ahead, count - i));
        weir_enter_record(engine, question, &reader->asking[i]->meta->origin->record);
        decide_unless_muted(reader, i, 1);
        weir_leave_record(engine);
    }
}

static void note_last_words(struct gate_reader *reader, size_t count) {
    struct gate *gate = reader->gate;
    for (size_t i = 0; i < count && !gate->settings->shadow; i++)
        last_words_note(gate->last_words, reader->asking[i], &reader->verdicts[i],
                        reader->events_before + (reader->asking[i] - reader->batch.events));
    for (size_t i = 0; i < count && gate->settings->engine.fold_window; i++)
        if (reader->verdicts[i].reason == WEIR_FOLDED)
            fold_counts_add(gate->folds, reader->asking[i]);
}

/* In shadow mode, events are forwarded that the engine takes for rejected, and keep their order. */
static void note_alarms(struct gate_reader *reader, size_t count) {
    struct gate *gate = reader->gate;
    bool is_shadow = gate->settings->shadow;
    for (size_t i = 0; i < count; i++) {
        struct weir_verdict *verdict = &reader->verdicts[i];
        if (!reader->questions[i].alarm)
            continue;
        if (is_shadow)
            verdict->lane = alarms_keep_order(gate->engine, &reader->questions[i], verdict->lane);
        gate_note_alarm(gate, reader->asking[i], is_shadow || reason_admits(verdict->reason), true);
    }
}

static void describe_sources(struct gate_reader *reader, struct batch *batch) {
    const struct gate_settings *settings = reader->gate->settings;
    if (reader->has_wrappings)
        wrapping_restore_envelopes(batch);
    if (settings->format->is_text)
        traces_adopt(reader->traces, batch);
    if (gate_keeps_last_words(settings)) {
        batch_find_kinds(batch->events, batch->count);
        identify_events(settings->format, batch);
    }
    namer_name(reader->namer, batch);
    hash_sources(reader);
}

/* Needs the lock. */
static void ask(struct gate_reader *reader, size_t count) {
    struct gate *gate = reader->gate;
    struct moment arrival = reader->batch.arrival;
    bool has_words = gate_keeps_last_words(gate->settings);
    weir_set_wall_clock(gate->engine, arrival.monotonic, arrival.wall);
    if (reader->has_alarms)
        gate_note_waiting(gate, arrival.monotonic);
    if (reader->is_recorded)
        decide_by_record_time(reader, count);
    else
        decide_unless_muted(reader, 0, count);
    if (has_words)
        note_last_words(reader, count);
    if (reader->has_alarms)
        note_alarms(reader, count);
    if (has_words)
        last_words_end_batch(gate->last_words);
    if (reader->meets_mutes)
        mute_matcher_end(reader->mutes);
    reader->events_before += reader->batch.count;
}

/* NULL where each event must be seen: to defer or fold it, or to judge it by its own time. */
static struct leases *usable_leases(const struct gate_reader *reader) {
    const struct gate_settings *settings = reader->gate->settings;
    bool sees_each = settings->defers || gate_keeps_last_words(settings) || reader->is_recorded;
    return sees_each || !settings->format->is_text ? NULL : reader->leases;
}

static void judge(struct batch *batch, void *context) {
    struct gate_reader *reader = context;
    struct gate *gate = reader->gate;
    describe_sources(reader, batch);
    struct leases *leases = usable_leases(reader);
    struct inquiry inquiry = {gate->settings, reader->asking, reader->questions, reader->forecast};
    struct docket docket = {batch, reader->hashes, leases ? traces_needed(reader->traces) : NULL,
                            &inquiry, .verdicts = reader->verdicts};
    reader->meets_mutes = mute_matcher_begin(reader->mutes, &docket);
    uint16_t others[BATCH_EVENTS];
    size_t count = docket.count =
        leases ? write_questions(reader, others, leases_apply(leases, &docket, others))
               : write_questions(reader, NULL, batch->count);
    forecast_prepare(reader->forecast, reader->asking, reader->questions, count);

    gate_lock(gate);
    ask(reader, count);
    if (leases)
        leases_renew(leases, &docket);
    gate_unlock(gate);

    forecast_learn(reader->forecast, reader->questions, reader->verdicts, count);
    if (gate->settings->format->is_text)
        traces_agree(reader->traces, batch, reader->asking, reader->verdicts, count);
    for (size_t i = 0; i < count; i++)
        verdict_apply(gate->settings, reader->verdicts[i], reader->asking[i]);
    reader->judged(batch->events, batch->count, reader->context);
    if (gate->settings->format->settled)
        gate->settings->format->settled(reader->decoder, batch->events, batch->count);
    if (leases)
        leases_end_batch(leases);
}

struct gate_reader *gate_reader_new(struct gate *gate, gate_judged *judged, void *context) {
    struct gate_reader *reader = aligned_new0(sizeof *reader);
    reader->gate = gate;
    reader->decoder = gate->settings->format->new_decoder(gate->settings->format_settings);
    reader->namer = namer_new(gate->settings);
    reader->traces = traces_new();
    reader->forecast = forecast_new(gate->settings->format->is_text);
    reader->mutes = mute_matcher_new(gate->mutes);
    reader->judged = judged;
    reader->context = context;
    reader->batch.consume = judge;
    reader->batch.context = reader;
    return reader;
}

void gate_reader_use_leases(struct gate_reader *reader) {
    reader->leases = leases_new(reader->gate);
}

void gate_reader_free(struct gate_reader *reader) {
    g_clear_pointer(&reader->leases, leases_free);
    reader->gate->settings->format->free_decoder(reader->decoder);
    namer_free(reader->namer);
    traces_free(reader->traces);
    forecast_free(reader->forecast);
    mute_matcher_free(reader->mutes);
    aligned_free(reader);
}

void gate_read(struct gate_reader *reader, const struct message *messages, size_t count,
               struct moment arrival) {
    const struct format *format = reader->gate->settings->format;
    reader->batch.arrival = arrival;
    reader->is_recorded = count && messages->meta && messages->meta->origin;
    wrapping_decode(format, reader->decoder, messages, count, &reader->batch,
                    &reader->has_wrappings);
}

void gate_flush(struct gate_reader *reader) {
    batch_flush(&reader->batch);
    reader->has_wrappings = false;
}
