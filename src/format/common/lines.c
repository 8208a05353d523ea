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

void lines_add(struct wire *wire, const struct line_style *style, const struct event *event,
               const struct text *parts, size_t part_count) {
    struct buffer *out = &wire->bytes;
    if (style->framing == FRAMING_OCTETS) {
        size_t size = 0;
        for (size_t i = 0; i < part_count; i++)
            size += parts[i].size;
        json_write_count(out, size);
        buffer_add_text(out, TEXT(" "));
    }
    bool must_escape = style->framing == FRAMING_LINES && !(event->flags & EVENT_ONE_LINE);
    for (size_t i = 0; i < part_count; i++) {
        if (must_escape)
            add_escaped(out, style, parts[i]);
        else
            buffer_add_text(out, parts[i]);
    }
    if (style->framing == FRAMING_LINES)
        buffer_add_text(out, TEXT("\n"));
    wire_end_frame(wire, 1, &event->sender->address);
}
