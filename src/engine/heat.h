/* Fading counts of what is frequent right now. A fixed cache: a key that is absent counts as
 * zero, so a rare key is never mistaken for a frequent one. */
#pragma once

#include <weir.h>

enum { HEAT_SETS = 1 << 14, HEAT_WAYS = 4 };

/* A count is the rate times this many seconds. */
#define HEAT_SECONDS 2.0F

struct heat_entry {
    uint32_t tag;
    uint32_t stamp_ms;
    float count;
};

struct heat {
    struct heat_entry sets[HEAT_SETS][HEAT_WAYS];
};

/* The key's count as of `now`, for the caller to read and add to at once. */
float *heat_of(struct heat *heat, uint64_t key, weir_time now);
