/* Reads what a pipeline has stored, without locks and beside a running relay. */
#pragma once

#include "spool/source_index.h"

/* Where an event is stored. */
struct place {
    uint64_t segment;
    uint64_t offset; /* of its block */
    uint64_t index;
};

struct browse {
    weir_time since; /* by wall time, from `since` and before `until` */
    weir_time until;
    uint32_t reasons; /* a bit for each */
    /* `output` names the output that the event waits for, or is NULL. Returns false to stop. */
    bool (*visit)(const struct event *event, const char *output, void *context);
    void *context;
    /* Optional: lets blocks be passed over, though unwanted events may still be visited. */
    source_wanted *wants;
    void *wants_context;
    struct place start; /* optional: the block of rejected events to begin with */
    bool only_rejected;
    bool with_marks;
    /* Optional: only the segments whose number leaves `share` when divided by `shares`. */
    size_t share;
    size_t shares;

    struct place place;         /* of the event being visited */
    struct replay_ledger *gone; /* which events to pass over */
    uint64_t damaged_places;
    uint64_t bytes;
    bool met_newer_format;
    bool unreadable;
};

/* The rejected events, oldest first, then those that wait for a limit or for an output. */
void spool_browse(const char *directory, struct browse *browse);

/* Only those that wait for a limit. Returns false if the visit was stopped. */
bool spool_browse_deferred(const char *directory, struct browse *browse);
