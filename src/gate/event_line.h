/* An event as one line of JSON, for `simulate --decisions` and `spool cat`. */
#pragma once

#include "base/buffer.h"
#include "base/event.h"

/* Writes the fields from "time" to "reason", with no braces, so that callers can add theirs. */
void event_write_fields(struct buffer *out, const struct event *event);
