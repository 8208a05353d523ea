/* Shared by mutes.c and mute_matcher.c only. */
#pragma once

#include "format/rules/grams.h"
#include "gate/mutes.h"

#include <pthread.h>
#include <stdatomic.h>

/* A bit for each place in the list. */
typedef uint64_t mute_set;

struct mutes {
    struct gate *gate;
    struct muted_alarms *alarms;
    pthread_rwlock_t lock; /* guards the rest, and is taken before the gate's */
    atomic_size_t count;
    uint64_t edition; /* changes with the list */
    struct mute *list[MOST_MUTES];
    mute_set with_source;
    mute_set with_kind;
    mute_set with_rate;
    mute_set in_grams;
    struct grams *grams; /* of their texts; may be NULL */
};
