/* sFlow version 5 samples. A sample here includes its tag and its length. */
#pragma once

#include "format/flow/wire/bytes.h"
#include "format/flow/wire/flow.h"

enum { SFLOW_SEQUENCE_AT = 8 };

/* Takes the next sample. False if it is cut short, or if a flow sample's records do not fit. */
bool sflow_take_sample(struct text *rest, struct text *sample);

bool sflow_is_flow_sample(struct text sample);

/* The rest are for flow samples that were taken whole. */
void sflow_read(struct text sample, struct flow *flow);
size_t sflow_sampling_rate_at(struct text sample);
/* Where the sampled frame's length is, or 0. It may not be set below `*captured`. */
size_t sflow_frame_length_at(struct text sample, uint32_t *captured);
uint32_t sflow_data_source(struct text sample);
