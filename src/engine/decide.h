/* The decision on one event, and the steps of it that a batch's short cuts and leases take too. */
#pragma once

#include "engine/engine.h"

enum { STRAY_EVENTS = 10 };

/* The pool shares these steps, which must not make them calls for an engine that has no pool. */
#define IN_LINE inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))

struct weir_verdict decide_event(struct weir *engine, const struct query *query);

/* Whether a calm source's ordinary events need no more than its own buckets. */
static inline bool is_plain_engine(const struct weir *engine) {
    return engine->first_events >= STRAY_EVENTS && !engine->pool.enabled && !engine->has_budget &&
           !engine_is_learning(engine);
}

static IN_LINE bool is_plain_source(const struct source *source) {
    return (source->flags & (SOURCE_CLASSIFIED | SOURCE_WATCHED)) == SOURCE_CLASSIFIED &&
           !source_is_stranger(source) && !source->storm;
}

static IN_LINE void count_at_source(struct weir *engine, struct source *source, bool admitted,
                                    uint32_t count) {
    *(admitted ? &source->counts.admitted : &source->counts.rejected) += count;
    if (source->window_count >= engine->talkers.bar && !(source->flags & SOURCE_TALKER))
        talkers_admit(engine, source);
}

static IN_LINE void count_calm(struct weir *engine, struct source *source, bool admitted) {
    engine->calm_sum.as_one.window_count += admitted;
    count_at_source(engine, source, admitted, 1);
}

static IN_LINE enum weir_need need_of_calm(const struct source *source) {
    return source->window_count >= ALWAYS_NOTED ? WEIR_NEEDS_LITTLE : WEIR_NEEDS_KINDS;
}

/* Forged sources get no place in the table, and cost next to nothing. */
static inline struct weir_verdict shed_from_pool(struct weir *engine, uint64_t hash) {
    struct source *source = table_find(&engine->table, hash);
    if (!source)
        return (struct weir_verdict){WEIR_NEW_SOURCE_FLOOD, WEIR_LANE_ORDINARY, 0,
                                     .limiter = WEIR_LEARNED_LIMITER};
    source->counts.rejected++;
    return (struct weir_verdict){
        source_is_stranger(source) ? WEIR_NEW_SOURCE_FLOOD : WEIR_SHED_STORM_LOW_SEV,
        WEIR_LANE_ORDINARY, source->policy, .limiter = WEIR_LEARNED_LIMITER};
}

static inline bool may_be_pooled(const struct weir_event *event) {
    return event->severity <= WEIR_MINOR && !event->alarm && !event->protect && !event->opaque;
}
