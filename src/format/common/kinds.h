/* Gives an event its kind, and applies the rules to it. Names are spelled out, and matched
 * against the rules, once for each kind and then cached. */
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
};

static inline void kind_clear(struct kind_parts *parts) {
    parts->tag_count = 0;
    parts->free_text.size = 0;
    parts->lower_first_tag = false;
}

static inline void kind_add_tag(struct kind_parts *parts, struct text tag) {
    if (tag.size && parts->tag_count < KIND_TAGS)
        parts->tags[parts->tag_count++] = tag;
}

struct kinds;

/* For one thread. */
struct kinds *kinds_new(const struct rules *rules);
void kinds_free(struct kinds *kinds);

/* Sets the event's kind, then lets the rules change its kind, severity, protection and alarm. */
void kinds_describe(struct kinds *kinds, const struct kind_parts *parts,
                    const struct field_reader *fields, struct event *event, struct batch *batch);
