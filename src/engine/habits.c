#include "engine/habits.h"

#include "engine/arithmetic.h"
#include "engine/heat.h"

static const float HABIT_SECONDS = 120;
static const float ONSET_SECONDS = 4;

static float faded(float count, uint32_t elapsed_ms, float memory) {
    const float forgotten = 16; /* decay() has a longer tail than the exponential */
    float lifetimes = (float)elapsed_ms * (1e-3F / memory);
    return lifetimes < forgotten ? count * decay(lifetimes) : 0;
}

static struct habit *refreshed(const struct habits *habits, struct habit *habit, uint32_t now_ms) {
    if (habit->stamp_ms != now_ms) {
        habit->heat = faded(habit->heat, now_ms - habit->stamp_ms, HEAT_SECONDS);
        habit->stamp_ms = now_ms;
    }
    if (habit->calm_stamp_ms != habits->calm_ms) {
        habit->usual = faded(habit->usual, habits->calm_ms - habit->calm_stamp_ms, HABIT_SECONDS);
        habit->calm_stamp_ms = habits->calm_ms;
    }
    return habit;
}

struct habit *habit_of(struct habits *habits, uint64_t kind, weir_time now) {
    struct habit *set = habits->sets[kind % HABIT_SETS];
    uint32_t tag = kind >> 32;
    uint32_t now_ms = (uint32_t)(now / (WEIR_SECOND / 1000));
    for (size_t way = 0; way < HABIT_WAYS; way++)
        if (set[way].tag == tag)
            return refreshed(habits, &set[way], now_ms);

    struct habit *weakest = set;
    for (struct habit *habit = set; habit < set + HABIT_WAYS; habit++) {
        refreshed(habits, habit, now_ms);
        if (habit->heat + habit->usual < weakest->heat + weakest->usual)
            weakest = habit;
    }
    *weakest = (struct habit){tag, now_ms, habits->calm_ms, habits->calm_ms, 0, 0};
    return weakest;
}

float habit_before_storm(const struct habits *habits, const struct habit *habit) {
    float age = (float)(habits->calm_ms - habit->calm_born_ms) * 1e-3F;
    return age > smaller(ONSET_SECONDS, habits->calm_seconds / 4) ? habit->usual : 0;
}

void habits_pass_calm_time(struct habits *habits, float elapsed) {
    elapsed = smaller(elapsed, HABIT_SECONDS);
    habits->calm_ms += (uint32_t)(elapsed * 1e3F);
    habits->calm_seconds = habits->calm_seconds * decay(elapsed / HABIT_SECONDS) + elapsed;
}
