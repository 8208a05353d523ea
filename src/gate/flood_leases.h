/* One reader's leases for floods. Each covers the lines that fit its stencil. Part of leases.c, and
 * called in this order for each batch. */
#pragma once

#include "gate/docket.h"

struct flood_leases;

struct flood_leases *flood_leases_new(struct gate *gate);
void flood_leases_free(struct flood_leases *floods);

void flood_leases_begin(struct flood_leases *floods, weir_time now);

/* Returns whether the event has got its verdict, and with that its kind. */
bool flood_leases_cover(struct flood_leases *floods, uint64_t source, struct event *event);

/* With the gate's lock. Tells the engine what was covered, and `note` the source of each lease that
 * there is then. */
void flood_leases_renew(struct flood_leases *floods, const struct docket *docket,
                        void note(uint64_t source, void *context), void *context);

/* Once the events have been sent on, since they point at the names of their kinds. */
void flood_leases_end_batch(struct flood_leases *floods);
