#include "format/common/lines.h"

#include "base/json.h"
#include "scan/vector.h"

static void add_escaped(struct buffer *out, const struct line_style *style, struct text text) {
    for (;;) {
        size_t plain = find_either(text, '\n', '\0');
        buffer_add(out, text.data, plain);
        if (plain == text.size)
            return;
        buffer_add_text(out, text.data[plain] ? style->newline : style->nul);
        text = text_after(text, plain + 1);
    }
}

static bool ends_lines(const struct line_style *style) {
    return style->framing == FRAMING_LINES || style->framing == FRAMING_GUARDED_LINES;
}

/* To a collector, a frame that starts with a digit may be a counted one (RFC 6587, section 3.4). An
 * event that came as a line, as a log's do that start with a date, could be read as one before weir
 * stood in between. It is changed only if it has the whole form of a count. */
static inline bool passes_for_count(const struct line_style *style, const struct event *event,
                                    struct text start) {
    if (G_LIKELY(style->framing != FRAMING_GUARDED_LINES || !start.size || !is_digit(*start.data)))
        return false;
    size_t digits = 1;
    while (digits < start.size && is_digit(start.data[digits]))
        digits++;
    return !(event->flags & EVENT_ONE_LINE) || digits == start.size || start.data[digits] == ' ';
}

static inline bool goes_as_it_is(const struct line_style *style, const struct event *event) {
    struct text payload = event->payload;
    return (G_LIKELY(event->flags & EVENT_ONE_LINE) ||
            find_either(payload, '\n', '\0') == payload.size) &&
           !passes_for_count(style, event, payload);
}

G_GNUC_NO_INLINE void lines_add(struct wire *wire, const struct line_style *style,
                                const struct event *event, const struct text *parts,
                                size_t part_count) {
    struct buffer *out = &wire->bytes;
    if (style->framing == FRAMING_OCTETS) {
        size_t size = 0;
        for (size_t i = 0; i < part_count; i++)
            size += parts[i].size;
        json_write_count(out, size);
        buffer_add_text(out, TEXT(" "));
    }
    if (passes_for_count(style, event, parts[0]))
        buffer_add_text(out, TEXT(" "));
    bool must_escape = ends_lines(style) && !(event->flags & EVENT_ONE_LINE);
    for (size_t i = 0; i < part_count; i++) {
        if (must_escape)
            add_escaped(out, style, parts[i]);
        else
            buffer_add_text(out, parts[i]);
    }
    if (ends_lines(style))
        buffer_add_text(out, TEXT("\n"));
    wire_end_frame(wire, 1, &event->sender->address);
}

/* Lines mostly lie as they were read, with one LF between them, and then make one copy. Returns how
 * many it took. */
static size_t add_adjacent_lines(struct wire *wire, const struct line_style *style,
                                 const struct event *const *events, size_t count) {
    const char *start = (*events)->payload.data;
    const char *end;
    size_t taken = 0;
    do {
        end = text_end(events[taken]->payload);
        wire_add_frame(wire, wire->bytes.size + (end + 1 - start), 1,
                       &events[taken]->sender->address);
    } while (++taken < count && events[taken]->payload.data == end + 1 && *end == '\n' &&
             goes_as_it_is(style, events[taken]));
    size_t size = end - start;
    char *room = buffer_reserve(&wire->bytes, size + 1);
    wire->bytes.size += size + 1;
    padded_copy_to(room, (struct text){start, size});
    room[size] = '\n';
    return taken;
}

HOT_LOOP void lines_add_payloads(struct wire *wire, const struct line_style *style,
                                 const struct event *const *events, size_t count) {
    for (size_t i = 0; i < count;) {
        const struct event *event = events[i];
        if (G_LIKELY(ends_lines(style) && goes_as_it_is(style, event))) {
            i += add_adjacent_lines(wire, style, events + i, count - i);
        } else {
            lines_add(wire, style, event, &event->payload, 1);
            i++;
        }
    }
}
