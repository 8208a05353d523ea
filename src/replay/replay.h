/* Sends rejected events on from the spool, at a steady pace and each only once. */
#pragma once

#include "replay/filter.h"

#include <stdatomic.h>

enum courier_result { COURIER_SENT, COURIER_NOT_NOW, COURIER_FAILED };

struct replay_counts {
    uint64_t sent;
    uint64_t outdated; /* left out, as their alarms have changed since */
    uint64_t sent_before;
    weir_time reached; /* when the event that was sent last had arrived */
};

/* The way to a pipeline's outputs. */
struct replay_way {
    /* As pipeline_replay: sent events are delivered or on disk. */
    enum courier_result (*send)(void *context, const char *pipeline, struct text records,
                                GError **error);
    void (*progress)(void *context, const char *pipeline, const struct replay_counts *counts);
    void *context;
};

struct replay {
    struct spool_filter filter;
    struct browse browse;
    double rate;
    struct replay_counts counts;
    atomic_bool stopping; /* any thread may set it */
};

/* Keeps the request's `source`. */
bool replay_init(struct replay *replay, const struct spool_request *request, GError **error);

/* Being stopped is no failure. */
bool replay_pipeline(struct replay *replay, const char *name, const char *directory,
                     const struct replay_way *way, GError **error);
