/* Joins the gate, which holds events and says when they may follow, to the shelf that has them. */
#pragma once

#include "relay/pipeline.h"

/* Opens the pipeline's shelf, and tells the gate what waits there. */
struct shelf *deferrals_open(struct pipeline *pipeline);

/* For events whose senders cannot wait: drops the paced ones if the shelf is full. */
void deferrals_drop_overflow(struct pipeline *pipeline, struct event *events, size_t count);

/* For a worker, after it has offered the batch's admitted events: stores the held ones. Returns
 * false while the disk is behind. */
bool deferrals_store(struct pipeline *pipeline, const struct event *events, size_t count);
