/* What the engine remembers of one source. */
#pragma once

#include <weir.h>

enum source_flag {
    SOURCE_CLASSIFIED = 1, /* `policy` and `neighbourhood` are set */
    SOURCE_FOUNDER = 2,    /* met in the cold start, so taken as it comes */
    SOURCE_KNOWN = 4,      /* its baseline is learned */
    SOURCE_TALKER = 8,     /* listed among the top sources */
    SOURCE_CROWD = 16,     /* stands for many, in a struct crowd */
    SOURCE_PRINCIPAL = 32, /* listed among those that a standby may take over from */
    SOURCE_ACCEPTED = 64,  /* by an operator, or in an earlier release */
    SOURCE_SIZING = 128,   /* known, but its usual size is still being learned */
    SOURCE_EXCITED = 256,  /* well above its baseline, and so looked at more closely */
    SOURCE_REPEATS = 512,  /* the same, because it seems to repeat a line */
    SOURCE_ASTRAY = 1024,  /* `recent` is only the last window's rate, and is not to be learned */
    /* In this window. */
    SOURCE_REPEATED = 2048,
    SOURCE_SWELLED = 4096,  /* it sent an event above its usual size */
    SOURCE_UNTAUGHT = 8192, /* it was part of a flood, from which nothing may be learned */
};

enum { SOURCE_WATCHED = SOURCE_EXCITED | SOURCE_REPEATS, NEIGHBOURHOOD_BITS = 21 };

/* Buckets count what is spent and reputation what is lost, so a zeroed source is a new one. */
struct source {
    uint64_t hash; /* of the name, and its identity; 0 marks a free slot */
    weir_time last;
    union {
        double quota_spent;
        double lent; /* without a quota: of `calm_spent`, to leases that are not settled */
    };
    struct weir_counts counts;

    uint32_t window_count;
    uint32_t window_age_us : 28; /* as of `last` */
    uint32_t size_class : 4;
    float calm_spent;
    float baseline;
    float recent;  /* smoothed rate, which the baseline follows slowly */
    float learned; /* seconds of traffic behind the baseline, until it is known */
    float distrust;

    uint32_t storm; /* 1 + index in the storm list; 0 when calm */
    uint16_t policy;
    uint16_t flags;

    float backlog_credit;
    float job_credit;
    float job_size;
    float protected_spent;
    float excitement;            /* events beyond its baseline, since it rose well above that */
    uint32_t active_seconds : 8; /* since its last long silence, up to 255 */
    uint32_t worthiest : 3;      /* the best worth that its quota has lately seen */
    uint32_t neighbourhood : NEIGHBOURHOOD_BITS;
    uint32_t name; /* in the name pool; for a free slot, the next free one */
};

/* With 8 bytes of index and up to 9 of name padding, a source stays under 128 bytes. */
_Static_assert(sizeof(struct source) <= 104, "a calm source must stay small");

/* Its recent rate, without floods. */
static inline float source_trend(const struct source *source) {
    return source->flags & SOURCE_ASTRAY ? source->baseline : source->recent;
}

static inline bool source_is_stranger(const struct source *source) {
    return !(source->flags & (SOURCE_KNOWN | SOURCE_FOUNDER));
}
