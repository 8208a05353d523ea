#include "format/json/layouts.h"

#include "scan/vector.h"

enum { LAYOUTS = 128, PIECE_SIZE = 16, MISSES_TO_REPLACE = 16 };

/* Bytes that must be found at a distance from a mark. */
struct piece {
    char bytes[PIECE_SIZE];
    uint16_t wanted; /* a bit for each */
    uint16_t mark;
    uint16_t distance;
};

/* A field's value starts after this colon. */
struct place {
    field_id field;
    uint16_t mark;
};

struct layout {
    size_t mark_count;
    unsigned misses_left;
    struct buffer pieces;
    struct buffer places;
    void *note;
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
    for (size_t i = 0; i < LAYOUTS; i++) {
        buffer_free(&layouts->all[i].pieces);
        buffer_free(&layouts->all[i].places);
        g_free(layouts->all[i].note);
    }
    g_free(layouts);
}

static const char *skip_space(const char *at) {
    while (G_UNLIKELY((unsigned char)*at <= ' '))
        at++;
    return at;
}

/* A piece is looked at only if all before it matched, so it starts before the last mark. */
void **layouts_recall(struct layouts *layouts, const char *text, const struct json_marks *marks,
                      const char **values) {
    struct layout *layout = &layouts->all[marks->count % LAYOUTS];
    if (layout->mark_count != marks->count || !marks->count)
        return NULL;
    const struct piece *piece = (struct piece *)layout->pieces.data;
    for (const struct piece *end = piece + layout->pieces.size / sizeof *end; piece < end;
         piece++) {
        const char *at = text + marks->offsets[piece->mark] + piece->distance;
        if (G_UNLIKELY(~lane_bits((lane)(lane_load(at) == lane_load(piece->bytes))) &
                       piece->wanted))
            return NULL;
    }
    const struct place *places = (struct place *)layout->places.data;
    for (size_t i = 0, count = layout->places.size / sizeof *places; i < count; i++)
        values[places[i].field] = skip_space(text + marks->offsets[places[i].mark] + 1);
    layout->misses_left = MISSES_TO_REPLACE;
    return &layout->note;
}

static void add_pieces(struct layout *layout, size_t mark, struct text bytes) {
    for (size_t done = 0; done < bytes.size; done += PIECE_SIZE) {
        size_t size = MIN(bytes.size - done, PIECE_SIZE);
        struct piece piece = {.wanted = bits_below(size), .mark = mark, .distance = done};
        memcpy(piece.bytes, bytes.data + done, size);
        buffer_add(&layout->pieces, &piece, sizeof piece);
    }
}

static void add_place(struct layout *layout, size_t field_count, const char *const *values,
                      const char *value, size_t mark) {
    for (field_id field = 1; field < field_count; field++)
        if (values[field] == value)
            buffer_add(&layout->places, &(struct place){field, mark}, sizeof(struct place));
}

/* Whether only what is the same in every event lies between this mark and the next: a key, or the
 * punctuation before a string or bracket. */
static bool leads_on(const char *at, const char *next) {
    if (*at == '"')
        return *next == ':';
    at = skip_space(at + 1);
    return (*at == ',' ? skip_space(at + 1) : at) == next;
}

void layouts_learn(struct layouts *layouts, const char *text, const struct json_marks *marks,
                   const char *const *values) {
    struct layout *layout = &layouts->all[marks->count % LAYOUTS];
    if (layout->misses_left && --layout->misses_left)
        return;
    layout->pieces.size = layout->places.size = 0;
    g_clear_pointer(&layout->note, g_free);
    bool is_regular = true;
    for (size_t first = 0, mark = 0; mark < marks->count; mark++) {
        const char *at = text + marks->offsets[mark];
        bool is_last = mark + 1 == marks->count;
        const char *next = text + marks->offsets[mark + !is_last];
        if (*at == ':') {
            add_place(layout, layouts->field_count, values, skip_space(at + 1), mark);
            is_regular &= text[marks->offsets[mark - 1]] == '"' &&
                          (*next != '{' || skip_space(at + 1) == next);
        }
        if (is_last || !leads_on(at, next)) {
            add_pieces(layout, first, text_between(text + marks->offsets[first], at + 1));
            first = mark + 1;
        }
    }
    layout->mark_count = is_regular ? marks->count : 0;
    layout->misses_left = MISSES_TO_REPLACE;
}
