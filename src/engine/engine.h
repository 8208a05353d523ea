/* The engine's state, shared by its parts. Start reading at decide.c. */
#pragma once

#include "engine/alarms.h"
#include "engine/arithmetic.h"
#include "engine/budget.h"
#include "engine/pool.h"
#include "engine/records.h"
#include "engine/routine.h"
#include "engine/storms.h"
#include "engine/table.h"
#include "engine/talkers.h"

struct weir {
    weir_time now;
    bool clock_runs;
    unsigned first_events; /* counts only the first few */
    weir_time last_first_event;
    bool remembers_baselines;
    weir_time cold_until;
    weir_time learning_until;
    weir_time last_tick;
    weir_time max_idle;

    struct policy *policies;
    size_t policy_count;
    bool has_unlearned_policy; /* one that turns the learned limits off */
    struct policy strangers_policy;
    struct weir_class (*classify)(const struct weir_event *event, void *context);

    struct table table;
    size_t sweep_cursor;
    size_t victim_cursor;
    weir_time next_victim_search;
    struct source overflow;  /* stands in for the sources that the table has no room for */
    struct source strangers; /* all sources without a baseline, as one */
    struct source calm_sum;  /* all calm sources, as one, to notice a surge */
    float surge_seconds;

    /* Of the event that weir_decide_in_turn is deciding. */
    enum weir_turn turn;
    bool met_hard_limit;

    struct storms storms;
    struct budget budget;
    struct weir_limit whole_budget;
    double budget_given_up; /* the part that belongs to other engines' streams */
    struct records records;
    struct talkers talkers;
    uint64_t fallback_events;
    uint64_t evicted_sources;

    /* Large and mostly untouched, so last. */
    struct pool pool;
    struct heat heat;
    struct routine routine;
    struct alarms alarms;
};

static inline const struct policy *policy_of(const struct weir *engine,
                                             const struct source *source) {
    return source == &engine->strangers ? &engine->strangers_policy
                                        : &engine->policies[source->policy];
}

static inline bool engine_is_learning(const struct weir *engine) {
    return engine->now < engine->learning_until;
}

/* engine.c */
void engine_set_time(struct weir *engine, weir_time now);
void engine_apply_budget(struct weir *engine);

/* pace.c: follows a source through time, and applies its learned limit. */
void pace_advance(struct weir *engine, struct source *source);
enum weir_reason pace_judge(struct weir *engine, struct source *source, uint64_t kind,
                            const struct weir_event *event);
void pace_restart(struct weir *engine, struct source *source); /* as if it were new */
void pace_note_priority(struct weir *engine, struct source *source);
float pace_rate(const struct weir *engine, const struct source *source);

/* population.c: who gets a place in the table, and who loses it. */
struct source *population_admit(struct weir *engine, uint64_t hash, const struct weir_event *event);
void population_remove(struct weir *engine, struct source *source);
void population_sweep(struct weir *engine, weir_time elapsed);

/* surge.c */
void surge_watch(struct weir *engine);
