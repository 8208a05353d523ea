/* Frames text events for an output, so that one event never becomes two. */
#pragma once

#include "base/event.h"
#include "base/message.h"

struct line_style {
    enum framing framing;
    struct text newline; /* what an LF or NUL inside an event becomes, where they end events */
    struct text nul;
};

/* The event is `parts`, joined. */
void lines_add(struct wire *wire, const struct line_style *style, const struct event *event,
               const struct text *parts, size_t part_count);

/* The same for events as they came. */
void lines_add_payloads(struct wire *wire, const struct line_style *style,
                        const struct event *const *events, size_t count);
