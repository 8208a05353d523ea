/* State for events that come from a log of records, and are judged by the time that they state. */
#pragma once

#include "engine/source.h"

/* What the engine knows of one source's own clock. */
struct source_clock {
    uint64_t hash;        /* of the source that it belongs to */
    weir_time stamp;      /* the latest that it has given */
    weir_time stamped_at; /* by its stream's clock, like the next */
    weir_time last_record;
    weir_time credited_until; /* live time; what the source was given beyond this is an advance */
};

struct records {
    struct source_clock *clocks; /* by the source's slot; NULL until streams are taken over */
    weir_time shared;            /* of the last record, which was judged at this live time: */
    weir_time judged_at;
    bool has_begun;

    /* Of the record being judged. */
    struct weir_record record;
    uint64_t hash;
    struct source *source;
    weir_time cold_until;
};
