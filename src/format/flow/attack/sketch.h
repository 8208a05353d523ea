/* A sample of a stream of records, of fixed size, in which old records fade. A record is taken with
 * a chance in proportion to its amount, so the weights of any subset estimate that subset's sum. */
#pragma once

#include "format/flow/attack/signature.h"

enum unit { RECORDS, PACKETS, BYTES };
#define UNITS (BYTES + 1)

struct sample {
    struct ip destination;
    struct ip source;
    struct shape shape;
    double time; /* in seconds */
    float weight;
    float amounts[UNITS]; /* the record's own */
    bool is_trusted;      /* it is usual from the moment that it came */
};

struct sketch {
    struct sample *samples; /* the oldest comes first */
    size_t count;
    size_t capacity;
    double step; /* a record below this amount is taken by chance, and then weighs this much */
    double left; /* until the next of those is taken */
    uint64_t dice;
};

void sketch_init(struct sketch *sketch, size_t capacity);
void sketch_destroy(struct sketch *sketch);

/* From 0 to 1, and the same in every run. */
static inline double sketch_roll(struct sketch *sketch) {
    sketch->dice = sketch->dice * 6364136223846793005U + 1442695040888963407U;
    return (double)(sketch->dice >> 11) * 0x1p-53;
}

/* The weight with which to add a record of this amount, or 0 if it is not taken. */
static inline double sketch_draw(struct sketch *sketch, double amount) {
    if (amount >= sketch->step)
        return amount;
    sketch->left -= amount;
    if (G_LIKELY(sketch->left > 0) || amount <= 0)
        return 0;
    sketch->left += sketch->step * (0.5 + sketch_roll(sketch));
    return sketch->step;
}

/* Draws for many records at once, if none of them is taken. If not, it does nothing. */
static inline bool sketch_pass_over(struct sketch *sketch, double sum, double largest) {
    bool takes_none = largest < sketch->step && sum < sketch->left;
    sketch->left -= takes_none ? sum : 0;
    return takes_none;
}

void sketch_add(struct sketch *sketch, const struct sample *sample, double weight);

/* Multiplies all weights, and drops the samples from before `earliest`. */
void sketch_fade(struct sketch *sketch, double factor, double earliest);

/* Drops the samples that match, from place `first` on. */
void sketch_purge(struct sketch *sketch, const struct signature *signature, size_t first);
