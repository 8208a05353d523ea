/* An event, from decoding to delivery. Its texts are views, valid while its batch lasts. */
#pragma once

#include "base/address.h"
#include "base/clock.h"
#include "engine/reasons.h"

/* Stored in the spool: never renumber. */
enum event_flag {
    EVENT_ONE_LINE = 1,      /* known to hold no LF or NUL */
    EVENT_TRUNCATED = 2,     /* the payload is only the start of an oversize event */
    EVENT_UNPARSED = 4,      /* not in the pipeline's format, but still an event */
    EVENT_PROTECTED = 8,     /* escapes the learned limits */
    EVENT_ANNOUNCEMENT = 16, /* written by weir, and so not counted as received */
    EVENT_CONTROL = 32,      /* the protocol's own, and no event: goes to every output, unjudged */
    EVENT_OPAQUE = 64,       /* cannot be read, so might be critical: only quota and budget apply */
    EVENT_MARK = 128,        /* in the spool: only notes that this raise or clear was forwarded */
};

/* What only some events carry. Stored in the spool: never renumber. */
enum event_tag {
    TAG_SOURCETYPE, /* these two are set by rules, for the destination */
    TAG_INDEX,
    TAG_ENVELOPE, /* the Splunk HEC object that it came in; empty if the payload is that object */
    TAG_REFUSAL,  /* why a destination refused it */
    TAG_OTLP,   /* the OTLP record that it was made from; the context has its resource and scope */
    TAG_ACTION, /* the _bulk action that it came with */
    EVENT_TAGS,
};

struct event;
struct meta;

/* Most events of a busy, calm source pass without a kind, which is costly to make from free text.
 * Such an event points here until something needs its kind. No rule matches it. */
struct kind_finder {
    void (*find)(struct kind_finder *finder, struct event *const *events, size_t count);
};

/* Three cache lines. What each pass over a batch reads is in the first. */
struct event {
    struct text payload;
    struct text host; /* the name it gives for its origin; empty if none */
    const struct sender *sender;
    uint64_t alarm; /* the same in a raise and its clear; 0 for other events */
    uint8_t severity;
    uint8_t flags;
    uint8_t reason;        /* WEIR_ALLOWED until something decides otherwise */
    uint8_t shadow_reason; /* in shadow mode, why it would have been rejected */
    uint8_t lane;
    uint8_t superseded; /* a bit for each queue of gate/holds.h in which it made events stale */
    uint8_t tagged;     /* a bit for each of `tags` that is set */
    bool is_copy;       /* in a backlog: another output has taken it */
    bool continues;     /* a line that goes on from the one before, as in a stack trace */

    /* These are not stored. For text, the gate sets the last, and `identity`, only to fold. */
    bool is_debug;       /* info that its sender calls debug or trace */
    uint8_t standing;    /* a weir_standing */
    bool names_instance; /* its alarm is known to be about one thing, such as one link */
    uint32_t topic;      /* events may undo each other only if they share it */

    struct text source; /* printable; left empty by the decoder, the pipeline names it by its key */
    struct text kind_name; /* NUL-terminated */
    uint64_t kind;
    struct kind_finder *kind_finder; /* unless NULL, those two need events_find_kinds first */
    uint32_t kind_place;             /* for the finder */
    uint32_t matches; /* from the rules: a bit for each condition of an output's filter */
    const char *policy;

    uint64_t identity; /* not stored: the same in events that differ only in times and counters */
    uint64_t unused;   /* fills the line */
    struct moment arrival;
    struct text context;     /* whatever else the format needs to encode this event alone */
    const struct meta *meta; /* its message's, and only until its verdict */
    struct text *tags;       /* room for all, kept apart so that events without any stay small */
};

/* For events of one batch, while it lasts, on the thread that decoded them. Many at once are far
 * quicker than one at a time. */
static inline void events_find_kinds(const struct event *const *events, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct kind_finder *finder = events[i]->kind_finder;
        if (finder) {
            finder->find(finder, (struct event *const *)events + i, count - i);
            return;
        }
    }
}

static inline void event_find_kind(const struct event *event) {
    events_find_kinds(&event, 1);
}

enum { TOPIC_NONE /* it undoes nothing, and nothing undoes it */, TOPIC_UNKNOWN };

static inline uint32_t event_topic(uint64_t hash) {
    return (uint32_t)(hash >> 32) | 2;
}

/* Events that differ only in what may be readings share their likeness. */
static inline uint64_t event_identity(uint32_t likeness, uint32_t rest) {
    return (uint64_t)likeness << 32 | rest | 1;
}

static inline uint32_t event_likeness(const struct event *event) {
    return event->identity >> 32;
}

static inline bool event_has_tag(const struct event *event, enum event_tag tag) {
    return event->tagged & 1U << tag;
}

/* Empty if it is not set. */
static inline struct text event_tag(const struct event *event, enum event_tag tag) {
    return event_has_tag(event, tag) ? event->tags[tag] : TEXT("");
}

static inline void event_set_tag(struct event *event, enum event_tag tag, struct text value) {
    event->tags[tag] = value;
    event->tagged |= 1U << tag;
}

/* Before the verdict: whether the engine is to be asked about it. */
static inline bool event_awaits_verdict(const struct event *event) {
    return event->reason == WEIR_ALLOWED && !(event->flags & EVENT_CONTROL);
}

static inline bool event_is_rejected(const struct event *event) {
    return reason_is_among(event->reason, REJECTED_REASONS);
}

/* Just after the verdict: whether it goes to the outputs now. */
static inline bool event_is_admitted(const struct event *event) {
    return reason_admits(event->reason);
}

/* Whether it must never be shed: critical, major, or the clear of a raise that was forwarded. */
static inline bool event_is_priority(const struct event *event) {
    return event->severity == WEIR_MAJOR || event->severity == WEIR_CRITICAL ||
           event->reason == WEIR_ALARM_CLEAR || event->reason == WEIR_PRIORITY_ESCALATED;
}

/* Whether it waits for a limit to allow it, rather than for an output. */
static inline bool event_is_held(const struct event *event) {
    return reason_is_among(event->reason, HELD_REASONS);
}

static inline struct event event_mark(const struct event *event) {
    struct event mark = *event;
    mark.flags = EVENT_MARK;
    mark.payload.size = mark.context.size = mark.kind_name.size = mark.tagged = 0;
    return mark;
}

/* The reason for an admitted event that has to wait on disk. */
static inline enum weir_reason event_deferred_reason(const struct event *event) {
    return event_is_priority(event) ? WEIR_PRIORITY_ESCALATED : WEIR_QUEUE_FULL;
}
