/* What calm traffic teaches about kinds, at each source and across all of them. It is learned from
 * a sample, so that most calm events pay for none of it. */
#include "engine/engine.h"

enum { DISPLACING_ONE_IN = 8 };

/* A habit fades by no more at a time, so that it outlasts a storm or a silence. */
static const float LONGEST_STEP = 16;

/* Returns whether it had a habit already. */
static bool count(struct kind *kind, weir_time now, float weight) {
    float *habit = kind_habit(kind, now, LONGEST_STEP);
    *habit += weight;
    return *habit > weight;
}

static void count_for_fleet(struct weir *engine, uint64_t key, float weight) {
    weir_time now = engine_shared_time(engine);
    struct kind *kind = kind_add(&engine->kinds, key, now);
    if (count(kind, now, weight))
        kind_make_routine(&engine->kinds, kind, now);
}

/* Each sample is counted when the next is taken, by when its place has been fetched. A full table
 * makes room only now and then, or it would never hold anything for long. */
static void count_at_source(struct weir *engine, uint64_t key, float weight) {
    struct habit_sample last = engine->habit_sample;
    bool may_displace = engine->draws % DISPLACING_ONE_IN == 0;
    engine->habit_sample = (struct habit_sample){
        key, engine->now, may_displace || kind_has_place(&engine->kinds, key) ? weight : 0};
    if (engine->habit_sample.weight > 0)
        kind_prefetch_counts(&engine->kinds, key);
    if (last.weight <= 0)
        return;
    struct kind *kind = kind_add(&engine->kinds, last.key, last.time);
    kind_make_routine(&engine->kinds, kind, last.time);
    count(kind, last.time, last.weight);
}

/* The start of a flood comes before its source is excited, and must not become a habit. */
static bool is_as_usual(const struct source *source, const struct policy *policy) {
    return !(source->flags & SOURCE_KNOWN) ||
           (source->excitement < excitement_threshold(source, policy) / 4 &&
            (float)source->window_count < 4 * (source->baseline * policy->window + 1));
}

__attribute__((noinline)) void habits_study(struct weir *engine, struct source *source,
                                            const struct query *query, float weight) {
    const struct weir_event *event = query->event;
    const struct policy *policy = policy_of(engine, source);
    query_need_kind(engine, query);
    if (!baseline_has_spare(source, policy))
        takeover_consider(engine, source, event);
    if (source->flags & SOURCE_WATCHED)
        return;
    repeats_glance(engine, source, query, weight);
    if (!is_as_usual(source, policy))
        return;
    count_at_source(engine, key_at_source(source, event), weight);
    count_for_fleet(engine, key_in_fleet(event), weight);
    count_for_fleet(engine, FLEET_ALL, weight);
    if (is_debug(event))
        count_for_fleet(engine, FLEET_DEBUG, weight);
}

static bool is_chosen(uint32_t draw, uint32_t one_in) {
    return (uint64_t)draw * one_in <= UINT32_MAX;
}

inline bool habits_would_skip(uint32_t draw) {
    return !is_chosen(draw, THEN_ONE_IN);
}

inline void habits_note(struct weir *engine, struct source *source, const struct query *query) {
    uint32_t one_in = THEN_ONE_IN;
    if (source->window_count <= ALWAYS_NOTED) {
        query_need_kind(engine, query);
        kind_note(&engine->kinds, key_at_source(source, query->event), engine->now);
        one_in = ONE_IN;
    }
    if (is_chosen(engine_draw(engine), one_in))
        habits_study(engine, source, query, (float)one_in);
}
