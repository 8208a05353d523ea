/* Finds the events that a gate's mutes hold back.
 *
 * A reader matches its batch before it takes the gate's lock, since patterns are slow, and keeps
 * the list from changing until the batch is judged. Without a mute, that is one load a batch. */
#pragma once

#include "gate/docket.h"
#include "gate/mutes.h"

/* ---- For a reader, in this order ---- */

struct mute_matcher;

struct mute_matcher *mute_matcher_new(struct mutes *mutes);
void mute_matcher_free(struct mute_matcher *matcher);

/* Without the gate's lock. If it returns false, no event matches, and the batch needs no more.
 * Where not all events must be asked about, it mutes those whose fate is plain, and adds the other
 * matches to the docket's `kept`. */
bool mute_matcher_begin(struct mute_matcher *matcher, struct docket *docket);
bool mute_matcher_matches(const struct mute_matcher *matcher, const struct event *event);

/* With the lock, for an event that matches, once those before it are judged. */
bool mute_matcher_holds(struct mute_matcher *matcher, const struct event *event);

/* With the lock still, once the times of the alarms' events are final. */
void mute_matcher_end(struct mute_matcher *matcher);

/* ---- For the owner, with the gate's lock ---- */

/* Whether a mute that is active then applies to the event, whatever its rate. */
bool mute_matcher_covers(struct mute_matcher *matcher, const struct event *event, weir_time wall);
