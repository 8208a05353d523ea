#include "format/json/layouts.h"

#include "scan/vector.h"

enum { LAYOUTS = 128, PIECE_SIZE = 16, MISSES_TO_REPLACE = 16 };

/* Bytes that must be found at a distance from a mark. */
struct piece {
    char bytes[PIECE_SIZE];
    uint16_t wanted; /* a bit for each */
    uint16_t mark;
    uint16_t distance;
    uint16_t value_distance; /* from the mark to just after the key's colon */
    field_id field;
};

struct layout {
    size_t mark_count;
    unsigned misses_left;
    GArray *pieces;
};

struct layouts {
    size_t field_count;
    struct layout all[LAYOUTS];
};

struct layouts *layouts_new(size_t field_count) {
    struct layouts *layouts = g_new0(struct layouts, 1);
    layouts->field_count = field_count;
    return layouts;
}

void layouts_free(struct layouts *layouts) {
    for (size_t i = 0; i < LAYOUTS; i++)
        g_clear_pointer(&layouts->all[i].pieces, g_array_unref);
    g_free(layouts);
}

static const char *skip_space(const char *at) {
    while (G_UNLIKELY((unsigned char)*at <= ' '))
        at++;
    return at;
}

/* A piece is looked at only if all before it matched, so it starts before the next mark. */
bool layouts_recall(struct layouts *layouts, const char *text, const struct json_marks *marks,
                    const char **values) {
    struct layout *layout = &layouts->all[marks->count % LAYOUTS];
    if (layout->mark_count != marks->count || !marks->count)
        return false;
    const struct piece *piece = (struct piece *)layout->pieces->data;
    for (const struct piece *end = piece + layout->pieces->len; piece < end; piece++) {
        const char *at = text + marks->offsets[piece->mark];
        lane equal = (lane)(lane_load(at + piece->distance) == lane_load(piece->bytes));
        if (G_UNLIKELY(~lane_bits(equal) & piece->wanted)) {
            memset(values, 0, layouts->field_count * sizeof *values);
            return false;
        }
        values[piece->field] = skip_space(at + piece->value_distance);
    }
    values[FIELD_ROOT] = NULL; /* it took those of the pieces that name no field */
    layout->misses_left = MISSES_TO_REPLACE;
    return true;
}

static struct piece *add_pieces(GArray *pieces, size_t mark, struct text bytes) {
    for (size_t done = 0; done < bytes.size; done += PIECE_SIZE) {
        size_t size = MIN(bytes.size - done, PIECE_SIZE);
        struct piece piece = {.wanted = bits_below(size), .mark = mark, .distance = done};
        memcpy(piece.bytes, bytes.data + done, size);
        g_array_append_val(pieces, piece);
    }
    return &g_array_index(pieces, struct piece, pieces->len - 1);
}

/* Adds the key at `*mark`, with the quote or bracket that starts its value, and moves past them. */
static bool add_key(const struct layouts *layouts, GArray *pieces, const char *text,
                    const struct json_marks *marks, size_t *mark, const char *const *values) {
    const char *key = text + marks->offsets[*mark];
    const char *after_colon = text + marks->offsets[*mark + 1] + 1;
    const char *next = text + marks->offsets[*mark + 2];
    const char *value = skip_space(after_colon);
    bool takes_next = value == next && (*next == '"' || (*next | 0x20) == '{');
    struct piece *last =
        add_pieces(pieces, *mark, text_between(key, takes_next ? next + 1 : after_colon));
    for (field_id field = 1; field < layouts->field_count; field++) {
        if (values[field] == value) {
            last->field = field;
            last->value_distance = after_colon - key;
        }
    }
    *mark += 2 + takes_next;
    return takes_next || *next != '{';
}

void layouts_learn(struct layouts *layouts, const char *text, const struct json_marks *marks,
                   const char *const *values) {
    struct layout *layout = &layouts->all[marks->count % LAYOUTS];
    if (layout->misses_left && --layout->misses_left)
        return;
    if (!layout->pieces)
        layout->pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
    g_array_set_size(layout->pieces, 0);
    bool is_regular = true;
    for (size_t mark = 0; is_regular && mark < marks->count;) {
        const char *at = text + marks->offsets[mark];
        if (*at == '"' && text[marks->offsets[mark + 1]] == ':') {
            is_regular = add_key(layouts, layout->pieces, text, marks, &mark, values);
        } else {
            is_regular = *at != ':';
            add_pieces(layout->pieces, mark++, (struct text){at, 1});
        }
    }
    layout->mark_count = is_regular ? marks->count : 0;
    layout->misses_left = MISSES_TO_REPLACE;
}
