/* Reads an event's record again, with nothing but its context. */
#pragma once

#include "format/flow/parts/context.h"
#include "format/flow/wire/record.h"

/* Remembers the last template. Valid when zeroed. */
struct record_reader {
    struct template *template;
    struct template *netflow_5;
};

/* Returns false if the event is no whole record. `*template` is NULL for sFlow. */
bool record_read(struct record_reader *reader, const struct context *context, struct text record,
                 struct flow *flow, const struct template **template);
void record_reader_destroy(struct record_reader *reader);
