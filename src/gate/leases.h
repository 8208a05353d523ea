/* One reader's leases (engine/leases.h). The events that they cover get their verdicts without the
 * gate's lock, so that many workers seldom wait for each other. All the events of a batch
 * must have one time. */
#pragma once

#include "gate/docket.h"

/* These two take the gate's lock. */
struct leases *leases_new(struct gate *gate);
void leases_free(struct leases *leases);

/* For each batch, in this order, and only the second with the gate's lock. The first gives
 * verdicts, lists the places of the other events, and returns how many those are. The last comes
 * once the events have been sent on. */
size_t leases_apply(struct leases *leases, const struct docket *docket, uint16_t *others);
void leases_renew(struct leases *leases, const struct docket *docket);
void leases_end_batch(struct leases *leases);

/* With the lock, for any thread: has the engine count what each reader's leases have covered. */
void leases_settle_all(struct gate *gate);
