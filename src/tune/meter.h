/* Finds the quota that one source needs, from its count in each second.
 *
 * The burst that a source needs depends on the rate that it is given, which is known only at the
 * end. So the meter follows one bucket for each rate on a ladder, and the input is read once. */
#pragma once

#include <weir.h>

/* What a limit allows beyond what the recording needs. */
#define HEADROOM 1.5
enum { LEAST_RATE = 5, LEAST_BURST = 100 };

/* How much of its burst a token bucket has had to spend. */
struct bucket_depth {
    float level; /* at the end of the last second */
    float peak;
};

/* Adds one second's events, after whole seconds of `silence`. */
void depth_add(struct bucket_depth *depth, float rate, float silence, float count);

/* Valid when zeroed. */
struct meter {
    struct rungs *rungs; /* NULL while the least quota does, as for most of a large population */
    int64_t first;
    int64_t last;
    uint64_t events;

    uint32_t storm_seconds;
    uint32_t storm_events;
    int64_t last_storm;
    float since_storm;   /* events */
    float recovery_rate; /* that carries them if the storm left the bucket empty */
};

/* Each second is added at most once, in order. */
void meter_add(struct meter *meter, int64_t second, uint32_t count);
void meter_add_storm(struct meter *meter, int64_t second, uint32_t admitted);

struct weir_limit meter_quota(const struct meter *meter);
void meter_destroy(struct meter *meter);

/* The next figure that a person would have chosen: 100, 150, 200, 300, 500, 700, 1000. */
double round_up(double value);
