/* The storms in progress: their life cycle, their counts and their notices. */
#pragma once

#include "engine/baseline.h"
#include "engine/kind_table.h"
#include "engine/marks.h"
#include "engine/sampler.h"
#include "engine/speedometer.h"

/* A flood passes as calm traffic while it spends the burst, so what first appeared this shortly
 * before a storm is part of the flood. */
enum { ONSET_SECONDS = 3 };

struct storm {
    struct source *source; /* NULL once it has ended, until the last notice is given */
    struct sampler sampler;
    float window_rate; /* in the last window, */
    float window_peak; /* and in the busiest */
    struct speedometer meter;
    uint32_t metered;          /* of the events in its source's open window */
    float calm_windows;        /* in a row under the ceiling, */
    float quiet_windows;       /* and with no flood of any sort */
    float extra_cost;          /* in this window, beyond one for each event */
    bool floods_below_ceiling; /* in this window */
    bool is_swollen;           /* it floods by the size of its events */
    uint32_t largest_size;
    bool is_of_repeats; /* it began with a line that repeats */
    uint32_t repeats;   /* in this window; they do not count against the ceiling */
    float whole_extra_cost;
    int64_t minute; /* in which this many kinds or sources have been heard: */
    uint32_t heard;
    struct signature_set signatures;
    weir_time last_flooded;
    weir_time last_notice;
    weir_time silent_until; /* too little is known of it yet to announce it */
    bool announced;
    bool is_absorbed;     /* another storm has taken its counts, and is announced in its place */
    uint32_t stream;      /* of its latest record, if it comes in records, */
    weir_time heat_shift; /* and how far its own clock has run ahead of that stream's */
    uint64_t kind_ids[WEIR_TOP_KINDS];
    uint64_t kind_votes[WEIR_TOP_KINDS];
    struct weir_counts noticed;
    struct weir_storm report; /* its rates and what is fresh are left to storm_describe */
    /* What it had rejected when shadow mode began. */
    uint64_t enforced;
    uint64_t enforced_bytes;
};

struct storms {
    struct storm *list;
    size_t count;
    size_t capacity;
    size_t storming_sources;
    uint64_t started;
};

struct storm *storm_of(const struct storms *storms, const struct source *source);

/* Returns NULL without memory. The pointer holds until the next storm starts or is reported. */
struct storm *storm_start(struct storms *storms, struct source *source, enum weir_scope scope,
                          weir_time now);
void storm_end(struct storms *storms, struct source *source);

/* For a storm that has just begun, and turns out to be what `other` was. That one ends untold. */
void storm_absorb(struct storms *storms, struct storm *storm, struct storm *other);

void storm_count(struct storm *storm, const struct weir_event *event, bool admitted);
void storm_count_shed(struct storm *storm, const struct weir_event *like, uint32_t events,
                      uint64_t bytes);
void storm_count_opening(struct storm *storm, uint64_t admitted);
/* `place` is the source's own, in the table of kinds. */
void storm_count_source(struct storm *storm, struct kind *place, int64_t minute, weir_time now);

/* Whether the kind was routine before the flood. If not, the next storm will not take it for
 * routine either. */
bool storm_finds_routine(const struct storm *storm, struct kind_table *kinds,
                         const struct kind *kind);

/* For a storm that has a source. Counts what that has sent since the last call, and then lets
 * `elapsed` seconds pass. */
void storm_meter(struct storm *storm, float elapsed);

/* Its meter, with what has come since that was last told. */
struct speedometer storm_reading(const struct storm *storm);

void storm_describe(const struct storm *storm, weir_time now, struct weir_storm *report);

/* Gives the notices that are due, and drops the storms that have had their last. */
void storms_notify(struct storms *storms, weir_time now, weir_notify *notify, void *context);
