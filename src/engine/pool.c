#include "engine/engine.h"

#include <string.h>

/* The whole's lowest ceiling, in those of a single source. */
static const float SOURCES_IN_FLOOR = 10;
/* Downstream gets this much of the usual rate, of which the sample has at least its share. */
static const float STORM_ALLOWANCE = 1.1F;
static const float LEAST_SAMPLE_SHARE = 0.05F;
static const float CROWDED = 1.2F;

/* The bar starts high enough for the bursts of honest kinds. It falls while a flood that is spread
 * thin still gets by, at last to where only a kind with a habit passes. */
static const float FIRST_BAR = 30;
static const float CHANCE_HEAT = 6;
static const float LAST_LEEWAY = 2.5F;
static const float LAST_BAR = 0.5F;
static const float LEAST_HABIT = 2.5F;
static const float SECONDS_TO_KNOW_HABITS = 3;

/* So few, as from a test of the port, must not use up the cold start. */
static const uint64_t STRAY_RECORDS = 60;

static void apply_floor(struct pool *pool) {
    pool->all.policy.min_rate =
        pool->all.as_one.flags & SOURCE_KNOWN ? pool->known_floor : pool->learning_floor;
}

void pool_configure(struct pool *pool, const struct weir_policy *settings) {
    pool->enabled = settings->adaptive.enabled;
    pool->all.policy = pool->suspects.all.policy = policy_from(settings);
    pool->known_floor = SOURCES_IN_FLOOR * pool->all.policy.min_rate;
    pool->learning_floor = larger(pool->known_floor, pool->all.policy.newcomer_rate);
    apply_floor(pool);
    if (!(pool->all.as_one.flags & SOURCE_KNOWN))
        pool->all.as_one.flags =
            SOURCE_CROWD | (pool->all.policy.newcomer_rate > 0 ? SOURCE_FOUNDER : 0);
}

float pool_usual_rate(const struct pool *pool) {
    return smaller(pool->usual_rates[USUAL_WINDOWS - 1], pool->all.as_one.baseline);
}

static void plan_samples(struct pool *pool) {
    float usual = pool_usual_rate(pool);
    float rate = larger(STORM_ALLOWANCE * usual - pool->passing_rate, LEAST_SAMPLE_SHARE * usual);
    pool->lottery.samples = larger(rate, 1) * pool->all.policy.window;
}

static void open_window(struct pool *pool) {
    const struct policy *policy = &pool->all.policy;
    pool->passed = pool->lottery.flooding = 0;
    pool->narrow_at = baseline_ceiling(&pool->all.as_one, policy) * policy->window;
}

static void lower_bar(struct pool *pool, bool is_overrun) {
    if (pool->bar > CHANCE_HEAT)
        pool->bar = larger(pool->bar / 8, CHANCE_HEAT);
    else if (pool->leeway > LAST_LEEWAY)
        pool->leeway = LAST_LEEWAY;
    else if (is_overrun)
        pool->bar = LAST_BAR;
}

void pool_count_opening(struct pool *pool, struct storm *storm) {
    float usual = pool_usual_rate(pool) * (float)pool->all.as_one.window_age_us * 1e-6F;
    float in_this_window = larger(0, (float)pool->passed - usual);
    storm_count_opening(storm, (uint64_t)larger(0, pool->rise + in_this_window));
    pool->rise = -in_this_window; /* so that no other storm counts them */
}

static void begin_storm(struct weir *engine, struct storm *storm) {
    struct pool *pool = &engine->pool;
    struct source *all = &pool->all.as_one;
    float ceiling = baseline_ceiling(all, &pool->all.policy);
    storm->window_rate = storm->window_peak = larger(ceiling, storm->window_rate);
    pool_count_opening(pool, storm);
    all->window_count = all->window_age_us = 0;
    bool knows_habits = pool->calm_seconds >= SECONDS_TO_KNOW_HABITS;
    pool->bar = larger(FIRST_BAR, (knows_habits ? 0.025F : 2) * HEAT_SECONDS * all->baseline);
    pool->leeway = 0.75F * pool->all.policy.storm_ratio;
    pool->was_crowded = false;
    pool->passing_rate = pool_usual_rate(pool);
    pool->lottery.expected_flood = ceiling * pool->all.policy.window;
    plan_samples(pool);
    open_window(pool);
}

static void follow_storm(struct weir *engine, struct window window) {
    struct pool *pool = &engine->pool;
    struct source *all = &pool->all.as_one;
    float passing = (float)pool->passed / window.seconds;
    float margin = CHANCE_HEAT / window.seconds;
    bool is_crowded = passing > CROWDED * all->baseline + margin;
    if (is_crowded && pool->was_crowded)
        lower_bar(pool, passing > 2 * all->baseline + margin);
    pool->was_crowded = is_crowded;
    pool->passing_rate += (smaller(passing, CROWDED * all->baseline) - pool->passing_rate) / 3;
    lottery_close_window(&pool->lottery, window.seconds / pool->all.policy.window);
    plan_samples(pool);
}

/* Only what was admitted is learned: a source that its own limit holds back teaches nothing. */
static void follow_calm(struct pool *pool, struct window window) {
    struct source *all = &pool->all.as_one;
    all->counts.admitted += pool->passed;
    if (all->learned <= 0 && all->counts.admitted < STRAY_RECORDS)
        return;
    window.rate = (float)pool->passed / window.seconds;
    float usual = pool_usual_rate(pool);
    pool->rise =
        window.rate > 1.5F * usual ? pool->rise + (window.rate - usual) * window.seconds : 0;
    baseline_learn(all, &pool->all.policy, window);
    baseline_review(all, window, false);
    float calm = smaller(window.seconds, HABIT_SECONDS);
    pool->calm_clock += (weir_time)(calm * 1e9F);
    pool->calm_seconds = pool->calm_seconds * decay(calm / HABIT_SECONDS) + calm;
    for (size_t i = USUAL_WINDOWS - 1; i > 0; i--)
        pool->usual_rates[i] =
            pool->usual_rates[i - 1] > 0 ? pool->usual_rates[i - 1] : source_trend(all);
    pool->usual_rates[0] = source_trend(all);
}

static void learn(struct weir *engine, struct source *all, struct window window) {
    struct pool *pool = &engine->pool;
    if (engine_is_learning(engine)) {
        baseline_accept(all, window.rate);
        storm_end(&engine->storms, all);
    }
    /* A lasting flood is never normal, however long it lasts. */
    if (all->storm)
        follow_storm(engine, window);
    else
        follow_calm(pool, window);
    apply_floor(pool);
    open_window(pool);
}

void pool_init(struct pool *pool) {
    static const struct level level = {WEIR_SCOPE_STRANGERS, learn, begin_storm, NULL};
    crowd_init(&pool->all, &level, POOL_NAME, 0);
    pool->calm_clock = WEIR_SECOND;
}

/* 0 for a kind that only appeared as the storm was building up. */
static float habit_before_storm(struct weir *engine, struct kind *kind) {
    const struct pool *pool = &engine->pool;
    float age = (float)kind_routine_for(&engine->kinds, kind, pool->calm_clock);
    bool predates = age > smaller(ONSET_SECONDS + 1, pool->calm_seconds / 4);
    return predates ? *kind_habit(kind, pool->calm_clock, UINT16_MAX) : 0;
}

static bool is_flooding(struct weir *engine, struct kind *kind) {
    const struct pool *pool = &engine->pool;
    float count = habit_before_storm(engine, kind);
    float usual = smaller(count / larger(pool->calm_seconds, 1), pool->all.as_one.baseline);
    float room = pool->leeway * usual * HEAT_SECONDS + (count >= LEAST_HABIT ? CHANCE_HEAT : 0);
    return kind->heat > room + pool->bar;
}

bool pool_expects(const struct weir *engine, const struct weir_event *event) {
    return event->standing == WEIR_EXPECTED ||
           (event->standing == WEIR_FOUNDING && engine->pool.all.policy.newcomer_rate > 0 &&
            !engine->remembers_baselines);
}

enum pool_verdict pool_judge(struct weir *engine, const struct weir_event *event) {
    struct pool *pool = &engine->pool;
    struct source *all = &pool->all.as_one;
    if (!pool->has_traffic)
        all->last = engine->now;
    pool->has_traffic = true;
    limiter_advance(engine, all);
    all->window_count++;
    struct kind *kind = kind_add(&engine->kinds, event->kind, engine->now);
    ++*kind_heat(kind, engine->now);
    if (pool_expects(engine, event)) {
        /* The batch is the backlog that its silence earned credit for. */
        all->backlog_credit = larger(0, all->backlog_credit - 1);
        return POOL_PASS;
    }
    if (engine_is_learning(engine) || !limiter_take(engine, all, 1))
        return POOL_PASS;
    if (!is_flooding(engine, kind))
        return POOL_PASS;
    return lottery_draw(&pool->lottery) ? POOL_SAMPLE : POOL_SHED;
}

void pool_count(struct weir *engine, const struct weir_event *event, enum pool_verdict verdict,
                bool admitted) {
    struct pool *pool = &engine->pool;
    pool->passed += admitted && verdict == POOL_PASS;
    if (!pool->all.as_one.storm) {
        struct kind *kind = kind_add(&engine->kinds, event->kind, engine->now);
        kind_make_routine(&engine->kinds, kind, pool->calm_clock);
        *kind_habit(kind, pool->calm_clock, UINT16_MAX) += (float)admitted;
    } else if (verdict != POOL_PASS) {
        storm_count(storm_of(&engine->storms, &pool->all.as_one), event, admitted);
    } else if ((float)pool->passed > pool->narrow_at) {
        lower_bar(pool, true);
        pool->narrow_at += baseline_ceiling(&pool->all.as_one, &pool->all.policy) / 2;
    }
}

bool pool_is_overrun(const struct weir *engine) {
    const struct storm *storm = storm_of(&engine->storms, &engine->pool.all.as_one);
    return storm && storm->calm_windows < 2;
}

__attribute__((flatten)) size_t pool_shed_run(struct weir *engine, const struct weir_event *events,
                                              size_t count) {
    struct pool *pool = &engine->pool;
    struct source *all = &pool->all.as_one;
    if (!count || !pool_is_overrun(engine))
        return 0;
    struct kind *kind = kind_add(&engine->kinds, events->kind, engine->now);
    struct lottery lottery = pool->lottery;
    float heat = kind->heat;
    size_t shed = 0;
    uint64_t bytes = 0;
    for (; shed < count; shed++) {
        struct lottery drawn = lottery;
        if (lottery_draw(&drawn))
            break;
        lottery = drawn;
        heat++;
        bytes += events[shed].size;
    }
    pool->lottery = lottery;
    kind->heat = heat;
    for (size_t taken = 0; taken < shed && baseline_take(all, policy_of(engine, all), 1);)
        taken++;
    storm_count_shed(storm_of(&engine->storms, all), events, shed, bytes);
    all->window_count += shed;
    return shed;
}

bool pool_save(const struct pool *pool, struct weir_baseline *baseline) {
    const struct source *all = &pool->all.as_one;
    *baseline = (struct weir_baseline){.name = POOL_NAME,
                                       .known = all->flags & SOURCE_KNOWN,
                                       .rate = all->baseline,
                                       .backlog_rate = baseline_backlog_rate(all),
                                       .reputation = 1 - all->distrust,
                                       .learned_seconds = all->learned};
    return pool->enabled && all->learned > 0;
}

bool pool_restore(struct pool *pool, const struct weir_baseline *baseline) {
    if (!pool->enabled || strcmp(baseline->name, POOL_NAME) != 0)
        return false;
    pool->all.as_one.flags |= baseline->known ? SOURCE_KNOWN : 0;
    pool->all.as_one.active_seconds = baseline->backlog_rate > 0 ? STEADY_SECONDS : 0;
    pool->all.as_one.baseline = pool->all.as_one.recent = baseline->rate;
    pool->all.as_one.distrust = 1 - baseline->reputation;
    pool->all.as_one.learned = baseline->learned_seconds;
    apply_floor(pool);
    for (size_t i = 0; i < USUAL_WINDOWS; i++)
        pool->usual_rates[i] = baseline->rate;
    return true;
}
