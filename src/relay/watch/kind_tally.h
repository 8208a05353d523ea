/* One source's most frequent kinds, each with a recent event as its example. It has no lock. */
#pragma once

#include "gate/settings.h"

struct kind_tally;

struct kind_tally *kind_tally_new(void);
void kind_tally_free(struct kind_tally *tally);

void kind_tally_add(struct kind_tally *tally, const struct event *event, weir_time now);

/* A list, the most frequent first. */
json_t *kind_tally_json(const struct kind_tally *tally, const struct gate_settings *settings);

/* Why it is rejected or put off, or would be but for shadow mode; else WEIR_ALLOWED. */
static inline enum weir_reason event_held_for(const struct event *event) {
    return event_is_rejected(event) || event_is_held(event) ? event->reason : event->shadow_reason;
}
