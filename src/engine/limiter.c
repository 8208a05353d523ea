#include "engine/engine.h"

/* A flood that has paused this long no longer holds back calm traffic. */
static const float WINDOWS_TO_RELAX = 2;
static const float WINDOWS_TO_END = 5;

static const struct level *level_of(const struct weir *engine, const struct source *source) {
    return crowd_of(source) ? crowd_of(source)->level : engine->source_level;
}

void crowd_init(struct crowd *crowd, const struct level *level, const char *name, unsigned flags) {
    crowd->as_one = (struct source){.flags = SOURCE_CROWD | flags};
    crowd->level = level;
    crowd->name = name;
}

/* A window that has only just opened holds nothing but the start of the flood. */
static void start_meter(const struct weir *engine, struct storm *storm) {
    const float just_opened = 0.1F;
    float behind = seconds(engine->now - storm->source->last);
    float age = (float)storm->source->window_age_us * 1e-6F + behind;
    storm->metered = storm->source->window_count;
    storm->meter = speedometer_from(storm->window_rate, age < just_opened ? storm->metered : 0);
    /* A calm source is advanced only now and then, so its next step begins before the storm. */
    storm->meter.seconds = -behind;
}

static struct storm *begin_storm(struct weir *engine, struct source *source, float calm_windows) {
    const struct level *level = level_of(engine, source);
    float rate = limiter_rate(engine, source);
    struct storm *storm = storm_start(&engine->storms, source, level->scope, engine->now);
    if (!storm)
        return NULL;
    if (crowd_of(source))
        copy_name(storm->report.source, crowd_of(source)->name);
    else
        names_copy(&engine->table.names, source->name, storm->report.source);
    storm->window_rate = storm->window_peak = rate;
    storm->calm_windows = calm_windows;
    if (level->begin_storm)
        level->begin_storm(engine, storm);
    start_meter(engine, storm);
    return storm;
}

struct storm *limiter_begin_storm(struct weir *engine, struct source *source) {
    return source->storm ? storm_of(&engine->storms, source)
                         : begin_storm(engine, source, WINDOWS_TO_RELAX);
}

void limiter_end_storm(struct weir *engine, struct source *source) {
    if (source->storm && level_of(engine, source)->end_storm)
        level_of(engine, source)->end_storm(engine, storm_of(&engine->storms, source));
    storm_end(&engine->storms, source);
}

static void follow_storm(struct weir *engine, struct source *source, struct window window) {
    const struct policy *policy = policy_of(engine, source);
    struct storm *storm = storm_of(&engine->storms, source);
    float windows = window.seconds / policy->window;
    bool is_over_ceiling =
        window.rate + (storm->extra_cost - (float)storm->repeats) / window.seconds >
        baseline_ceiling(source, policy);
    bool floods = is_over_ceiling || storm->floods_below_ceiling;
    storm->window_rate = window.rate;
    storm->window_peak = larger(storm->window_peak, window.rate);
    storm->calm_windows = is_over_ceiling ? 0 : storm->calm_windows + windows;
    storm->quiet_windows = floods ? 0 : storm->quiet_windows + windows;
    storm->extra_cost = 0;
    storm->repeats = 0;
    storm->floods_below_ceiling = false;
    if (floods)
        storm->last_flooded = engine->now;
    if (is_over_ceiling)
        source->distrust = smaller(source->distrust + policy->penalty, policy->max_distrust);
    if (storm->quiet_windows >= WINDOWS_TO_END)
        limiter_end_storm(engine, source);
}

static void close_window(struct weir *engine, struct source *source, float silence) {
    struct window window = {.seconds = (float)source->window_age_us * 1e-6F + silence,
                            .silence = silence};
    window.rate = (float)source->window_count / window.seconds;
    source->window_count = 0;
    source->window_age_us = 0;
    bool was_calm = !source->storm;
    if (!was_calm)
        storm_of(&engine->storms, source)->metered = 0;
    level_of(engine, source)->learn(engine, source, window);
    if (was_calm && source->storm) /* this window has shown it to be one */
        storm_of(&engine->storms, source)->meter = speedometer_from(window.rate, 0);
    if (source->storm)
        follow_storm(engine, source, window);
    else if (source->distrust > 0)
        source->distrust *= source->distrust > 1e-3F
                                ? halved(window.seconds, policy_of(engine, source)->half_life)
                                : 0;
}

__attribute__((noinline)) static void advance(struct weir *engine, struct source *source,
                                              const struct policy *policy, weir_time gap) {
    float elapsed = seconds(gap);
    if (source->quota_spent > 0)
        source->quota_spent = limit_refill(&policy->quota, source->quota_spent, gap);
    baseline_refill(source, policy, elapsed);
    if (source->storm) {
        struct storm *storm = storm_of(&engine->storms, source);
        sampler_refill(&storm->sampler, elapsed);
        storm_meter(storm, elapsed);
    }

    int64_t age_us = source->window_age_us + (engine->now / 1000 - source->last / 1000);
    if (age_us >= policy->window_us)
        close_window(engine, source, elapsed);
    else
        source->window_age_us = age_us;
    source->last = engine->now;
}

inline void limiter_advance(struct weir *engine, struct source *source) {
    weir_time gap = engine->now - source->last;
    const struct policy *policy = policy_of(engine, source);
    if (gap > (source->storm ? 0 : policy->grain))
        advance(engine, source, policy, gap);
}

inline struct storm *limiter_take(struct weir *engine, struct source *source, float cost) {
    if (engine->recall && baseline_needs_loans(source, policy_of(engine, source), cost))
        engine->recall(source->hash, engine->recall_context);
    bool within_burst = baseline_take(source, policy_of(engine, source), cost);
    if (!source->storm)
        return within_burst ? NULL : begin_storm(engine, source, 0);
    struct storm *storm = storm_of(&engine->storms, source);
    storm->extra_cost += cost - 1;
    return within_burst && storm->calm_windows >= WINDOWS_TO_RELAX ? NULL : storm;
}

float limiter_rate(const struct weir *engine, const struct source *source) {
    const struct policy *policy = policy_of(engine, source);
    const struct storm *storm = storm_of(&engine->storms, source);
    float age = (float)source->window_age_us * 1e-6F + seconds(engine->now - source->last);
    float so_far = (float)source->window_count / larger(age, policy->window);
    if (age > 2 * policy->window)
        return so_far;
    return larger(so_far, storm ? storm->window_rate : source->recent);
}

float limiter_shown_rate(const struct weir *engine, const struct source *source) {
    if (source->storm) {
        struct speedometer meter = storm_reading(storm_of(&engine->storms, source));
        return speedometer_rate(&meter);
    }
    float silence = seconds(engine->now - source->last);
    bool is_silent = silence > 2 * larger(policy_of(engine, source)->window, 1);
    return is_silent ? 0 : limiter_rate(engine, source);
}
