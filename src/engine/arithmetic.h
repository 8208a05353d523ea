/* Small numeric helpers. They avoid libm, whose calls would dominate a decision. */
#pragma once

#include <weir.h>

static inline float larger(float a, float b) {
    return a > b ? a : b;
}

static inline float smaller(float a, float b) {
    return a < b ? a : b;
}

/* The same for sums that outgrow a float. */
static inline double greater(double a, double b) {
    return a > b ? a : b;
}

static inline double lesser(double a, double b) {
    return a < b ? a : b;
}

static inline float clamp(float value, float low, float high) {
    return smaller(larger(value, low), high);
}

static inline float seconds(weir_time duration) {
    return (float)duration * 1e-9F;
}

/* Close to exp(-x) for x >= 0, and exact in the limit of many small steps. */
static inline float decay(float x) {
    return 1 / (1 + x * (1 + x * (0.5F + x / 6)));
}

static inline float halved(float elapsed, float half_life) {
    return decay(0.693147F * elapsed / half_life);
}

static inline uint64_t combine(uint64_t a, uint64_t b) {
    uint64_t mixed = (a ^ (b + 0x9e3779b97f4a7c15U)) * 0xd6e8feb86659fd93U;
    mixed ^= mixed >> 32;
    mixed *= 0xd6e8feb86659fd93U;
    return mixed ^ (mixed >> 32);
}

/* Steps of the golden ratio: evenly spread, and in step with no rhythm of the traffic. */
#define DRAW_STEP 0x9e3779b9U

/* A token bucket that counts what is spent, so that a zeroed one is full. */
struct allowance {
    float spent;
    weir_time time;
};

static inline float allowance_left(struct allowance *allowance, weir_time now, float burst,
                                   float rate) {
    if (now > allowance->time)
        *allowance = (struct allowance){
            larger(0, allowance->spent - rate * seconds(now - allowance->time)), now};
    return burst - allowance->spent;
}
