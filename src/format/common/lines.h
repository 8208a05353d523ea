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

/* The same for an event as it came. Mostly that is a copy and a line end. */
static inline void lines_add_payload(struct wire *wire, const struct line_style *style,
                                     const struct event *event) {
    struct text payload = event->payload;
    if (G_UNLIKELY(style->framing != FRAMING_LINES || !(event->flags & EVENT_ONE_LINE))) {
        lines_add(wire, style, event, &event->payload, 1);
        return;
    }
    char *room = buffer_reserve(&wire->bytes, payload.size + 1);
    wire->bytes.size += payload.size + 1;
    wire_end_frame(wire, 1, &event->sender->address);
    room[payload.size] = '\n';
    memcpy(room, payload.data, payload.size);
}
