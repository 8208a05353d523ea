/* A policy in the units that decisions use. */
#pragma once

#include <weir.h>

struct policy {
    struct weir_limit quota;
    bool adaptive;
    uint32_t window_us;
    uint32_t grain; /* nanoseconds too few to matter to a calm source */
    float window;
    float storm_ratio;
    float smoothing; /* seconds that the recent rate remembers */
    float burst_multiple;
    float min_rate;
    float min_burst;
    float newcomer_rate;
    float protected_rate;
    float max_distrust;
    float penalty;
    float half_life;
};

struct policy policy_from(const struct weir_policy *settings);

/* For all strangers together. */
struct policy policy_for_strangers(const struct weir_policy *settings);

static inline double limit_cost(const struct weir_limit *limit, const struct weir_event *event) {
    return limit->in_bytes ? event->size : 1;
}

/* An event larger than the whole burst passes when the bucket is full, and leaves a debt. */
static inline bool limit_has_room(const struct weir_limit *limit, double spent, double cost) {
    const double rounding = 1e-6;
    return spent + cost <= limit->burst + rounding || spent <= 0;
}

static inline double limit_refill(const struct weir_limit *limit, double spent, weir_time elapsed) {
    double left = spent - limit->rate * (double)elapsed / WEIR_SECOND;
    return left > 0 ? left : 0;
}
