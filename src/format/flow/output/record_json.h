/* One JSON object for each record. */
#pragma once

#include "format/flow/parts/reader.h"

/* `record` is the event's payload, or a rescaled copy. Writes nothing, and returns false, for the
 * protocol's own parts. */
bool record_write_json(struct record_reader *reader, const struct event *event,
                       const struct context *context, struct text record, struct buffer *out);
