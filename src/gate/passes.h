/* One reader's passes (engine/passes.h). The events that they cover get their verdicts without the
 * gate's lock, so that many workers seldom wait for each other. All the events of a batch
 * must have one time. */
#pragma once

#include "gate/docket.h"

/* These two take the gate's lock. */
struct passes *passes_new(struct gate *gate);
void passes_free(struct passes *passes);

/* For each batch, in this order, and only the second with the gate's lock. The first gives
 * verdicts, lists the places of the other events, and returns how many those are. The last comes
 * once the events have been sent on. */
size_t passes_apply(struct passes *passes, const struct docket *docket, uint16_t *others);
void passes_renew(struct passes *passes, const struct docket *docket);
void passes_end_batch(struct passes *passes);

/* With the lock, for any thread: ends the passes of each reader that is not at work, so that the
 * engine has counted all of its events. */
void passes_settle_idle(struct gate *gate);
