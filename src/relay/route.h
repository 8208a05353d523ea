/* One worker's way through one pipeline: from messages, through the gate, to the outputs and the
 * spool. */
#pragma once

#include "relay/pipeline.h"

struct intake *route_new(struct pipeline *pipeline, size_t decision_sample);
void route_free(struct intake *intake);
