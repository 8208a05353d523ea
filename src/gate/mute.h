/* One mute: which events an operator wants held back, and from when until when. */
#pragma once

#include "base/event.h"
#include "base/json.h"
#include "base/pattern.h"
#include "gate/selector.h"

struct mute_terms {
    uint64_t id;
    const char *source; /* any of these three may be NULL */
    const char *kind;
    const char *text;
    bool source_is_exact; /* a name as the relay gave it, and no pattern */
    bool holds_priority;
    double rate;    /* the events a second that still pass; 0 for none */
    weir_time from; /* wall times */
    weir_time until;
};

/* What changes while a mute lasts. */
struct mute_progress {
    uint64_t held;
    uint64_t passed; /* within its rate */
    bool is_announced;
    uint64_t enforced; /* what it had held when shadow mode began */
};

struct mute {
    struct mute_terms terms; /* with copies of the texts */
    struct selector selector;
    struct pattern *kind;
    struct pattern *text;
    /* The gate's lock guards these. */
    struct mute_progress progress;
    weir_time paid_until; /* for the rate */
};

struct mute *mute_new(const struct mute_terms *terms, GError **error);
void mute_free(struct mute *mute);

static inline bool mute_is_active(const struct mute *mute, weir_time wall) {
    return mute->terms.from <= wall && wall < mute->terms.until;
}

/* An event must match in all three. */
bool mute_matches_source(const struct mute *mute, const struct identity *identity);
bool mute_matches_kind(const struct mute *mute, const struct event *event,
                       struct pattern_scratch *scratch);
/* With a text or a rate, a line that continues a trace never matches: it follows its first line. */
bool mute_matches_text(const struct mute *mute, const struct event *event,
                       struct pattern_scratch *scratch);

/* Whether its rate has room for an event at this monotonic time, and the taking of that room. */
bool mute_has_room(const struct mute *mute, weir_time now);
void mute_take_room(struct mute *mute, weir_time now);
