/* One attack, from its discovery to its end: its target, its vectors and its size. */
#pragma once

#include "format/flow/attack/finder.h"

enum { MOST_VECTORS = 16, SECONDS_KEPT = 128 };

struct attack {
    struct range target;
    size_t vector_count; /* a crowd has none, and takes in all that goes to its target */
    struct signature vectors[MOST_VECTORS];
    bool found_in[UNITS];
    double usual_shares[UNITS];

    /* Times are in seconds. */
    double started;
    double last_flooded;
    double period; /* of the batches that bring it; 0 if it comes steadily */
    int64_t latest_second;
    double seconds[SECONDS_KEPT][UNITS]; /* a ring */
    double totals[UNITS];
    double rates[UNITS];
    double peaks[UNITS];

    /* As it is told. */
    uint64_t id;        /* 0 until its start is */
    int64_t wall_start; /* in nanoseconds */
    double last_told;
    bool has_changed;
    bool has_ended;
    bool is_doubtful; /* a crowd that has not yet overrun the limit */
};

/* Its size so far is estimated from the recent traffic. `discovery` is NULL for a crowd. */
struct attack *attack_new(const struct traffic *traffic, const struct discovery *discovery);

/* Takes the discovery as more of this attack. False if it is another, or if there is no room. */
bool attack_absorb(struct attack *attack, const struct traffic *traffic,
                   const struct discovery *discovery);

static inline bool attack_is_crowd(const struct attack *attack) {
    return !attack->vector_count;
}

static inline bool attack_has_vector(const struct attack *attack, struct ip source,
                                     struct ip destination, struct shape shape) {
    for (size_t i = 0; i < attack->vector_count; i++)
        if (signature_matches(&attack->vectors[i], source, destination, shape))
            return true;
    return false;
}

void attack_turn_to(struct attack *attack, int64_t second);

/* `second` is the latest so far. */
static inline void attack_count(struct attack *attack, int64_t second,
                                const double amounts[UNITS]) {
    if (second != attack->latest_second)
        attack_turn_to(attack, second);
    for (size_t unit = 0; unit < UNITS; unit++) {
        attack->seconds[(uint64_t)second % SECONDS_KEPT][unit] += amounts[unit];
        attack->totals[unit] += amounts[unit];
    }
}

/* Call about once a second: renews its rates, and notes whether a vector still floods. */
void attack_measure(struct attack *attack, const struct traffic traffic[UNITS], double now);
