/* Follows a source through time, from calm to storm and back. The strangers' pool is one more
 * source here, whose kinds are neighbourhoods. */
#include "engine/engine.h"

#include <string.h>

enum { ALWAYS_NOTED = 64, THEN_ONE_IN = 16, VERY_BUSY = 1024, AT_LAST_ONE_IN = 256 };

/* A flood that has paused this long no longer holds back its source's calm traffic. */
static const float WINDOWS_TO_RELAX = 2;

static struct sampler_rates rates_for_source(const struct source *source,
                                             const struct policy *policy) {
    float signal = 1.2F * source->baseline + policy->min_rate;
    return (struct sampler_rates){
        .signal = signal,
        .normal = 1.1F * source->baseline,
        .routine_limit = 2 * signal,
        .novel_limit = larger(signal / 4, 2),
    };
}

/* Honest newcomers may add as much as the pipeline normally carries, unless they come from a
 * neighbourhood that alone takes much of the pool's ceiling. */
static struct sampler_rates rates_for_strangers(const struct weir *engine) {
    float ceiling = baseline_ceiling(&engine->strangers, &engine->strangers_policy);
    return (struct sampler_rates){
        .signal = clamp(engine->calm_sum.baseline, 0.08F * ceiling, ceiling),
        .normal = 1.1F * engine->strangers.baseline,
        .routine_limit = 0.4F * ceiling,
        .novel_limit = 0.4F * ceiling,
    };
}

static struct sampler_rates rates_for(const struct weir *engine, const struct source *source) {
    return source == &engine->strangers ? rates_for_strangers(engine)
                                        : rates_for_source(source, policy_of(engine, source));
}

static struct storm *begin_storm(struct weir *engine, struct source *source) {
    bool pooled = source == &engine->strangers;
    float rate = pace_rate(engine, source);
    struct storm *storm = storm_start(
        &engine->storms, source, pooled ? WEIR_SCOPE_STRANGERS : WEIR_SCOPE_SOURCE, engine->now);
    if (!storm)
        return NULL;
    if (pooled)
        strcpy(storm->report.source, "(new sources)");
    else
        names_copy(&engine->table.names, source->name, storm->report.source);
    storm->report.rate = storm->report.peak_rate = rate;
    sampler_start(&storm->sampler, rates_for(engine, source));
    return storm;
}

static void follow_storm(struct weir *engine, struct source *source, struct window window) {
    const struct policy *policy = policy_of(engine, source);
    struct storm *storm = storm_of(&engine->storms, source);
    storm->sampler.rates = rates_for(engine, source);
    if (!storm_close_window(storm, policy, window, baseline_ceiling(source, policy), engine->now))
        return;
    const struct weir_counts *total = &storm->report.total;
    if (source != &engine->strangers)
        baseline_remember_storm(source, policy, (float)(total->admitted + total->rejected),
                                seconds(storm->last_flooded - storm->report.started));
    storm_end(&engine->storms, source);
}

static void close_window(struct weir *engine, struct source *source, float silence) {
    const struct policy *policy = policy_of(engine, source);
    struct window window = {.seconds = (float)source->window_age_us * 1e-6F + silence,
                            .silence = silence};
    window.rate = (float)source->window_count / window.seconds;
    source->window_count = 0;
    source->window_age_us = 0;
    if (source == &engine->overflow)
        return;

    bool pooled = source == &engine->strangers;
    if (engine_is_learning(engine) && !pooled)
        baseline_accept(source, window.rate);
    else if (!pooled || !source->storm) /* a lasting flood of strangers is never normal */
        baseline_learn(source, policy, window);
    if (source->storm)
        follow_storm(engine, source, window);
    else if (source->distrust > 0)
        source->distrust *=
            source->distrust > 1e-3F ? halved(window.seconds, policy->half_life) : 0;
    baseline_review(source, window,
                    engine->strangers.storm || budget_is_shedding(&engine->budget, engine->now));
}

__attribute__((noinline)) static void advance(struct weir *engine, struct source *source,
                                              const struct policy *policy, weir_time gap) {
    float elapsed = seconds(gap);
    if (source->quota_spent > 0)
        source->quota_spent = limit_refill(&policy->quota, source->quota_spent, gap);
    if (source->budget_use > 0)
        source->budget_use *= decay(elapsed / HEAT_SECONDS);
    baseline_refill(source, policy, elapsed);
    if (source->storm)
        sampler_refill(&storm_of(&engine->storms, source)->sampler, elapsed);

    int64_t age_us = source->window_age_us + (engine->now / 1000 - source->last / 1000);
    if (age_us >= policy->window_us)
        close_window(engine, source, elapsed);
    else
        source->window_age_us = age_us;
    source->last = engine->now;
}

inline void pace_advance(struct weir *engine, struct source *source) {
    weir_time gap = engine->now - source->last;
    const struct policy *policy = policy_of(engine, source);
    if (gap > (source->storm ? 0 : policy->grain))
        advance(engine, source, policy, gap);
}

void pace_restart(struct weir *engine, struct source *source) {
    pace_advance(engine, source);
    source->baseline = source->recent = source->learned = 0;
    source->flags &= ~SOURCE_KNOWN;
}

static enum weir_reason judge_in_storm(struct weir *engine, struct storm *storm, uint64_t key,
                                       const struct weir_event *event) {
    bool minor = event->severity == WEIR_MINOR;
    bool routine = routine_predates(&engine->routine, key, storm->report.started);
    float heat = ++*heat_of(&engine->heat, key, engine->now + storm->heat_shift);
    switch (sampler_judge(&storm->sampler, heat, routine, minor)) {
    case SAMPLE_SIGNAL:
        return WEIR_RARE_KIND;
    case SAMPLE_FLOOD:
        return WEIR_STORM_SAMPLE;
    default:
        return minor ? WEIR_BUCKET_EMPTY : WEIR_SHED_STORM_LOW_SEV;
    }
}

static bool is_above_ceiling(const struct source *source, const struct policy *policy) {
    return source->storm ||
           (source->flags & SOURCE_KNOWN &&
            (float)source->window_count > baseline_ceiling(source, policy) * policy->window);
}

/* A sample is enough to know a busy source's kinds. */
static bool is_in_sample(uint32_t count) {
    uint32_t one_in = count <= VERY_BUSY ? THEN_ONE_IN : AT_LAST_ONE_IN;
    return count <= ALWAYS_NOTED || !(count & (one_in - 1));
}

enum weir_reason pace_judge(struct weir *engine, struct source *source, uint64_t kind,
                            const struct weir_event *event) {
    const struct policy *policy = policy_of(engine, source);
    if (event->protect && baseline_take_protected(source, policy))
        return is_above_ceiling(source, policy) ? WEIR_PROTECTED : WEIR_ALLOWED;

    struct storm *storm = storm_of(&engine->storms, source);
    bool within_burst = baseline_take(source, policy);
    if (!storm && within_burst) {
        if (is_in_sample(source->window_count))
            routine_note(&engine->routine, combine(source->hash, kind), engine->now);
        return WEIR_ALLOWED;
    }
    if (!storm)
        storm = begin_storm(engine, source);
    if (!storm)
        return WEIR_BUCKET_EMPTY;
    if (within_burst && storm->calm_windows >= WINDOWS_TO_RELAX)
        return WEIR_ALLOWED;
    return judge_in_storm(engine, storm, combine(source->hash, kind), event);
}

/* Priority events always pass, but a flood of them is still a storm to announce. */
void pace_note_priority(struct weir *engine, struct source *source) {
    const struct policy *policy = policy_of(engine, source);
    if (policy->adaptive && source != &engine->overflow && !engine_is_learning(engine) &&
        !baseline_take(source, policy) && !source->storm)
        begin_storm(engine, source);
}

float pace_rate(const struct weir *engine, const struct source *source) {
    const struct policy *policy = policy_of(engine, source);
    const struct storm *storm = storm_of(&engine->storms, source);
    float age = (float)source->window_age_us * 1e-6F + seconds(engine->now - source->last);
    float so_far = (float)source->window_count / larger(age, policy->window);
    if (age > 2 * policy->window)
        return so_far;
    return larger(so_far, storm ? (float)storm->report.rate : source->recent);
}
