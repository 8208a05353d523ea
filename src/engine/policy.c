#include "engine/policy.h"

#include "engine/arithmetic.h"

static const float STRANGERS_MIN_RATE = 2500;

struct weir_policy weir_default_policy(void) {
    return (struct weir_policy){
        .adaptive =
            {
                .enabled = true,
                .storm_ratio = 8,
                .ewma_alpha = 0.2,
                .burst_multiple = 4,
                .min_rate = 25,
                .min_burst = 2000,
                .newcomer_rate = 2500,
                .protected_rate = 1000,
                .window = WEIR_SECOND,
            },
        .reputation = {.floor = 0.05, .penalty = 0.2, .half_life = 60 * WEIR_SECOND},
    };
}

struct policy policy_from(const struct weir_policy *settings) {
    const struct weir_adaptive *adaptive = &settings->adaptive;
    return (struct policy){
        .quota = settings->quota,
        .adaptive = adaptive->enabled,
        .window_us = adaptive->window / 1000,
        .grain = settings->quota.rate > 0 ? 0 : adaptive->window / 256,
        .window = seconds(adaptive->window),
        .storm_ratio = (float)adaptive->storm_ratio,
        .smoothing = seconds(adaptive->window) * (float)(1 / adaptive->ewma_alpha - 1),
        .burst_multiple = (float)adaptive->burst_multiple,
        .min_rate = (float)adaptive->min_rate,
        .min_burst = (float)adaptive->min_burst,
        .newcomer_rate = (float)adaptive->newcomer_rate,
        .protected_rate = (float)adaptive->protected_rate,
        .max_distrust = (float)(1 - settings->reputation.floor),
        .penalty = (float)settings->reputation.penalty,
        .half_life = seconds(settings->reputation.half_life),
    };
}

struct policy policy_for_strangers(const struct weir_policy *settings) {
    struct policy policy = policy_from(settings);
    policy.quota = (struct weir_limit){0};
    policy.min_rate = policy.newcomer_rate > 0 ? policy.newcomer_rate : STRANGERS_MIN_RATE;

    return policy;
}
