#include "tune/meter.h"

#include <glib.h>

enum {
    RUNGS = 20,
    FEW = 3, /* events in a second that fit the least rate with headroom */
    SHORTEST_SPAN = 60,
    SHORTEST_BURST_SECONDS = 5,
    LONGEST_BURST_SECONDS = 600, /* what lasts longer is a rate */
    STORM_TAIL_SECONDS = 2,      /* after its last rejection, a storm lasts at least this long */
};

static const float RATES[RUNGS] = {LEAST_RATE, 10,   20,   50,   100,  200,  500,
                                   1e3F,       2e3F, 5e3F, 1e4F, 2e4F, 5e4F, 1e5F,
                                   2e5F,       5e5F, 1e6F, 2e6F, 5e6F, 1e7F};

struct rungs {
    struct bucket_depth depths[RUNGS];
    uint32_t seconds_over[RUNGS];
};

static struct rungs *rungs_new(void) {
    struct rungs *rungs = g_new0(struct rungs, 1);
    for (size_t i = 0; i < RUNGS; i++)
        rungs->depths[i].level = FEW;
    return rungs;
}

/* Assumes the worst of both: for the peak, that the events came at the start of their second, and
 * for what they leave behind, at its end. So the result holds however they were spread. */
void depth_add(struct bucket_depth *depth, float rate, float silence, float count) {
    float before = MAX(depth->level - rate * silence, 0);
    depth->peak = MAX(depth->peak, before + count);
    depth->level = MAX(before - rate, 0) + count;
}

static void climb(struct rungs *rungs, float silence, float count) {
    for (size_t i = 0; i < RUNGS; i++) {
        depth_add(&rungs->depths[i], RATES[i], silence, count);
        rungs->seconds_over[i] += (float)HEADROOM * count > RATES[i];
    }
}

/* No burst helps right after a storm that has spent it; only the rate does. */
static void follow_recovery(struct meter *meter, int64_t second, uint32_t count) {
    int64_t refilled = second - meter->last_storm - 1;
    meter->since_storm += (float)count;
    if (refilled >= STORM_TAIL_SECONDS)
        meter->recovery_rate = MAX(meter->recovery_rate, meter->since_storm / (float)refilled);
}

void meter_add(struct meter *meter, int64_t second, uint32_t count) {
    if (!meter->events)
        meter->first = meter->last = second - 1;
    if (!meter->rungs && count > FEW)
        meter->rungs = rungs_new();
    if (meter->rungs)
        climb(meter->rungs, (float)(second - meter->last - 1), (float)count);
    if (meter->storm_events > LEAST_BURST - LEAST_BURST / HEADROOM)
        follow_recovery(meter, second, count);
    meter->events += count;
    meter->last = second;
}

void meter_add_storm(struct meter *meter, int64_t second, uint32_t admitted) {
    meter->storm_seconds++;
    meter->storm_events = MIN((uint64_t)meter->storm_events + admitted, UINT32_MAX);
    meter->last_storm = second;
    meter->since_storm = 0;
}

static bool rung_suffices(const struct meter *meter, size_t i) {
    double span = (double)MAX(meter->last - meter->first - meter->storm_seconds, SHORTEST_SPAN);
    return meter->rungs->seconds_over[i] <= 0.05 * span &&
           RATES[i] >= HEADROOM * (double)meter->events / span &&
           RATES[i] >= meter->recovery_rate &&
           meter->rungs->depths[i].peak <= LONGEST_BURST_SECONDS * RATES[i];
}

struct weir_limit meter_quota(const struct meter *meter) {
    if (!meter->rungs)
        return (struct weir_limit){.rate = LEAST_RATE, .burst = LEAST_BURST};
    size_t i = 0;
    while (i + 1 < RUNGS && !rung_suffices(meter, i))
        i++;
    double burst = MAX(HEADROOM * meter->rungs->depths[i].peak, SHORTEST_BURST_SECONDS * RATES[i]);
    return (struct weir_limit){.rate = RATES[i], .burst = round_up(MAX(burst, LEAST_BURST))};
}

void meter_destroy(struct meter *meter) {
    g_free(meter->rungs);
}

double round_up(double value) {
    static const double steps[] = {10, 15, 20, 30, 50, 70};
    for (uint64_t scale = 1;; scale *= 10)
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
            if (steps[i] * (double)scale >= value)
                return steps[i] * (double)scale;
}
