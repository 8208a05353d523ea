/* Gives an event its kind, and applies the rules to it. Names are spelled out, and matched
 * against the rules, once for each kind and then cached. Free text is reduced to its template many
 * events at a time: by kinds_complete where a rule may match, and else when the kind is needed. */
#pragma once

#include "format/batch.h"
#include "format/rules/rules.h"
#include "scan/scan.h"

enum { KIND_TAGS = 4 };

/* The kind is the tags, then a fingerprint of the free text, joined by colons. */
struct kind_parts {
    uint8_t tag_count;
    bool lower_first_tag;
    bool is_fleeting;      /* the texts last only until the next event is read */
    struct text free_text; /* padded; empty where the tags say enough */
    struct text tags[KIND_TAGS];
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

/* A quicker way than those two, for each of up to 64 events that has its bit in `chosen`. Its kind
 * is one tag and a text that is not empty, both of which are padded and last as long as it does. */
void kinds_describe_texts(struct kinds *kinds, struct event *events,
                          const struct tagged_text *texts, uint64_t chosen, struct batch *batch);

/* Call before each batch is judged. The kinds' names, and the events' `kind_finder`, last until
 * the next kinds_begin. */
void kinds_complete(struct kinds *kinds, struct batch *batch);
