/* One reader's passes for floods. Each covers the lines that fit its stencil. Part of passes.c, and
 * called in this order for each batch. */
#pragma once

#include "gate/docket.h"

struct flood_passes;

struct flood_passes *flood_passes_new(struct gate *gate);
void flood_passes_free(struct flood_passes *floods);

void flood_passes_begin(struct flood_passes *floods, weir_time now);

/* Returns whether the event has got its verdict, and with that its kind. */
bool flood_passes_cover(struct flood_passes *floods, uint64_t source, struct event *event);

/* With the gate's lock. Tells the engine what was covered, and `note` the source of each pass that
 * there is then. */
void flood_passes_renew(struct flood_passes *floods, const struct docket *docket,
                        void note(uint64_t source, void *context), void *context);

/* Once the events have been sent on, since they point at the names of their kinds. */
void flood_passes_end_batch(struct flood_passes *floods);
