/* Gives an event its kind, and applies the rules to it. Names are spelled out, and matched
 * against the rules, once for each kind and then cached. Free text is reduced to its template many
 * events at a time, so such an event is described only by kinds_complete. */
#pragma once

#include "format/batch.h"
#include "format/rules/rules.h"
#include "scan/scan.h"

enum { KIND_TAGS = 4 };

/* The kind is the tags, then a fingerprint of the free text, joined by colons. */
struct kind_parts {
    size_t tag_count;
    struct text tags[KIND_TAGS];
    struct text free_text; /* padded; empty where the tags say enough */
    bool lower_first_tag;
    bool is_fleeting; /* the texts last only until the next event is read */
};

static inline void kind_add_tag(struct kind_parts *parts, struct text tag) {
    if (tag.size && parts->tag_count < KIND_TAGS)
        parts->tags[parts->tag_count++] = tag;
}

/* How the rules get at an event's fields. */
struct event_fields {
    struct field_reader reader; /* of the event that was read last */
    void (*read_again)(void *context, const struct event *event);
};

struct kinds;

/* For one thread. */
struct kinds *kinds_new(const struct rules *rules, struct event_fields fields);
void kinds_free(struct kinds *kinds);

/* Empty parts, to fill in for the next kinds_describe. */
struct kind_parts *kinds_begin(struct kinds *kinds);

/* Sets the event's kind, then applies the rules. With free text that happens later, and other
 * events may be read again meanwhile. */
void kinds_describe(struct kinds *kinds, struct event *event, struct batch *batch);

/* Call before each batch is judged. The kinds' names last until the next event is described. */
void kinds_complete(struct kinds *kinds, struct batch *batch);
