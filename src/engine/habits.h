/* How frequent each kind is right now, beside how frequent it usually is. A fixed cache, in which
 * one-offs displace each other: a kind that is absent is one with no habit. */
#pragma once

#include <weir.h>

enum { HABIT_SETS = 1 << 14, HABIT_WAYS = 4 };

struct habit {
    uint32_t tag;
    uint32_t stamp_ms;
    uint32_t calm_stamp_ms;
    uint32_t calm_born_ms;
    float heat;  /* a fading count, as in heat.h */
    float usual; /* another, which fades slowly and stands still in a storm */
};

struct habits {
    uint32_t calm_ms;
    float calm_seconds; /* that a `usual` count stands for */
    struct habit sets[HABIT_SETS][HABIT_WAYS];
};

/* The kind's counts as of `now`, for the caller to read and add to at once. */
struct habit *habit_of(struct habits *habits, uint64_t kind, weir_time now);

/* The kind's usual count; 0 if it only appeared as the storm was building up. */
float habit_before_storm(const struct habits *habits, const struct habit *habit);

void habits_pass_calm_time(struct habits *habits, float elapsed);
