/* The engine's state, shared by its parts. Start reading at decide.c. */
#pragma once

#include "engine/alarms.h"
#include "engine/arithmetic.h"
#include "engine/budget.h"
#include "engine/daily.h"
#include "engine/echoes.h"
#include "engine/fleet.h"
#include "engine/folds.h"
#include "engine/kind_table.h"
#include "engine/limiter.h"
#include "engine/pool.h"
#include "engine/reasons.h"
#include "engine/records.h"
#include "engine/shadow.h"
#include "engine/storms.h"
#include "engine/table.h"
#include "engine/takeover.h"
#include "engine/talkers.h"

struct weir {
    weir_time now;
    weir_time shared_origin; /* 0 unless events come in records */
    weir_time wall_offset;
    weir_time habits_began; /* shared time */
    uint32_t draws;
    unsigned first_events; /* counts only the first few */
    weir_time last_first_event;
    weir_time cold_until;
    weir_time learning_until;
    weir_time last_tick;
    weir_time max_idle;

    struct policy *policies;
    size_t policy_count;
    bool has_unlearned_policy; /* one that turns the learned limits off */
    bool has_budget;           /* by the second or by the day */
    bool clock_runs;
    bool remembers_baselines;
    unsigned signature_cursor;
    struct weir_class (*classify)(const struct weir_event *event, void *context);
    size_t (*read_fields)(const struct weir_event *event, struct weir_field *fields,
                          struct weir_field_words *words, void *context);
    void (*read_kind)(const struct weir_event *event, void *context);

    struct table table;
    size_t sweep_cursor;
    size_t victim_cursor;
    weir_time next_victim_search;
    struct source overflow; /* stands in for the sources that the table has no room for */
    struct crowd strangers; /* all sources without a baseline, as one */
    struct crowd calm_sum;  /* all calm sources, as one, to notice a surge */
    float surge_seconds;
    float strangers_rare_spent;
    struct fleet fleet;
    struct echoes echoes;
    struct takeovers takeovers;
    struct habit_sample {
        uint64_t key;
        weir_time time;
        float weight;
    } habit_sample;

    struct storms storms;
    struct budget budget;
    struct weir_limit whole_budget;
    double budget_given_up; /* the part that belongs to other engines' streams */
    struct records records;
    struct talkers talkers;
    uint64_t fallback_events;
    uint64_t evicted_sources;
    struct enforced_counts enforced;
    const struct level *source_level; /* a crowd has its own */

    /* Large and mostly untouched, so last. */
    struct pool pool;
    struct daily daily;
    struct signature signatures[SIGNATURES];
    struct kind_table kinds;
    struct alarms alarms;
    struct folds folds;
    void (*recall)(uint64_t source, void *context); /* see leases.h */
    void *recall_context;
};

/* One event on its way to a verdict. */
struct query {
    const struct weir_event *event; /* the caller's own: a callback may go by its address */
    void *context;
    uint64_t hash; /* of its source */
    enum weir_turn turn;
    bool has_waited; /* it was counted as offered when it came */
};

static inline uint64_t source_hash_of(const struct weir *engine, const struct weir_event *event) {
    return event->source_hash ? event->source_hash
                              : table_hash(&engine->table, event->source, event->source_size);
}

/* Comes before any use of the event's kind. */
static inline void query_need_kind(const struct weir *engine, const struct query *query) {
    if (query->event->lacks_kind)
        engine->read_kind(query->event, query->context);
}

static inline const struct policy *policy_of(const struct weir *engine,
                                             const struct source *source) {
    return crowd_of(source) ? &crowd_of(source)->policy : &engine->policies[source->policy];
}

static inline bool engine_is_learning(const struct weir *engine) {
    return engine->now < engine->learning_until;
}

/* The time of what all sources share. Unlike `now`, it does not jump between streams of records. */
static inline weir_time engine_shared_time(const struct weir *engine) {
    return engine->now - engine->shared_origin;
}

static inline int64_t engine_minute(const struct weir *engine, weir_time time) {
    return (time + engine->wall_offset) / (60 * WEIR_SECOND);
}

static inline uint32_t draw_after(uint32_t draw) {
    return draw + DRAW_STEP;
}

static inline uint32_t engine_draw(struct weir *engine) {
    return engine->draws = draw_after(engine->draws);
}

static inline uint64_t key_at_source(const struct source *source, const struct weir_event *event) {
    return combine(source->hash, event->kind + (event->severity == WEIR_CLEARED));
}

static inline uint64_t key_in_fleet(const struct weir_event *event) {
    return combine(KEY_IN_FLEET + ((uint64_t)event->severity << 32), event->kind);
}

static inline enum weir_reason shed_reason(const struct weir_event *event) {
    return event->severity == WEIR_MINOR ? WEIR_BUCKET_EMPTY : WEIR_SHED_STORM_LOW_SEV;
}

static inline float excitement_threshold(const struct source *source, const struct policy *policy) {
    return larger(policy->min_burst / 200, 4) +
           5 * (source_is_stranger(source) ? 0 : source->baseline);
}

/* The kind's usual rate, from what habits.c has counted; or UNKNOWN_HABIT. */
static inline float habits_rate(const struct weir *engine, const struct kind *kind) {
    const float seconds_to_know_habits = 30;
    float age = seconds(engine_shared_time(engine) - engine->habits_began);
    if (kind->habit < 0 || age < seconds_to_know_habits)
        return UNKNOWN_HABIT;
    return kind->habit / (HABIT_SECONDS * (1 - decay(age / HABIT_SECONDS)));
}

/* engine.c */
void engine_set_time(struct weir *engine, weir_time now);
void engine_apply_budget(struct weir *engine);

/* pace.c */
extern const struct level SOURCE_LEVEL;
enum weir_reason pace_judge(struct weir *engine, struct source *source, const struct query *query);
/* For a protected event: a reason that admits it, while the source has room for those. */
enum weir_reason pace_protect(const struct weir *engine, struct source *source);
void pace_restart(struct weir *engine, struct source *source); /* as if it were new */
void pace_note_priority(struct weir *engine, struct source *source);

/* habits.c. The first events of a window are all noted, and sampled more often than the rest. */
enum { ALWAYS_NOTED = 64, ONE_IN = 16, THEN_ONE_IN = 256 };
bool habits_would_skip(uint32_t draw); /* for one of the later events */
void habits_note(struct weir *engine, struct source *source, const struct query *query);
void habits_study(struct weir *engine, struct source *source, const struct query *query,
                  float weight);

/* triage.c */
enum part { PART_SIGNAL, PART_FLOOD };

/* An event of a kind that floods. */
struct suspect {
    uint64_t key;
    float heat;
    float limit;   /* the rate above which events that differ from the flood are one too */
    float novelty; /* as in sampler.h */
    struct likeness likeness;
};

enum weir_reason triage(struct weir *engine, struct storm *storm, const struct query *query,
                        float cost);
enum part triage_by_marks(struct weir *engine, struct storm *storm, struct suspect *suspect,
                          const struct query *query);
/* Returns the key's heat then. */
float triage_add_heat(struct weir *engine, const struct storm *storm, uint64_t key, float events);
/* Whether that is far above any at which a kind could pass for calm. */
bool triage_is_beyond_doubt(struct weir *engine, const struct storm *storm, uint64_t key);

/* repeats.c. A glance is for one calm event that stands for `weight`. */
void repeats_glance(struct weir *engine, struct source *source, const struct query *query,
                    float weight);
enum weir_reason repeats_judge(struct weir *engine, struct source *source,
                               const struct query *query);

/* sizes.c */
enum { ORDINARY_SIZE = 1024 };
uint32_t sizes_usual(const struct source *source);
void sizes_accept(struct source *source, uint32_t size);
float sizes_cost(const struct weir *engine, struct source *source, const struct weir_event *event);
void sizes_learn(struct weir *engine, struct source *source, struct window window);
void sizes_note_swollen(struct storm *storm, const struct weir_event *event);

/* hard_limits.c. Returns `reason` if the quota and the budget have room. */
enum weir_reason hard_limits_apply(struct weir *engine, struct source *source,
                                   const struct query *query, enum weir_reason reason);
void hard_limits_note_priority(struct weir *engine, const struct weir_event *event);
void quota_review(const struct weir *engine, struct source *source);

/* population.c: who gets a place in the table, and who loses it. */
struct source *population_admit(struct weir *engine, uint64_t hash, const struct weir_event *event);
void population_remove(struct weir *engine, struct source *source);
void population_sweep(struct weir *engine, weir_time elapsed);

/* strangers.c */
void strangers_init(struct crowd *strangers);
enum weir_reason strangers_judge(struct weir *engine, const struct source *source,
                                 const struct weir_event *event);

/* surge.c */
void surge_init(struct crowd *sum);
void surge_configure(struct crowd *sum, const struct weir_policy *settings);
