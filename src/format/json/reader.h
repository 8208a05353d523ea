/* Reads an event from the outside in: an object, whose message may be another object, a syslog
 * line or plain text. Each thread has one, in the JSON format and in syslog. */
#pragma once

#include "format/common/pairs.h"
#include "format/format.h"
#include "format/json/plan.h"
#include "format/rules/key.h"

enum { LAYERS = 4, LABELLED_AT_ONCE = 64 };

/* Where something was read. Without a layer, it was in plain text. */
struct spot {
    struct layer *layer;
    uint32_t place;
};

/* What a kind was made of. */
enum kind_basis { BASIS_MESSAGE, BASIS_FIELDS, BASIS_GUESS_AND_MESSAGE, BASIS_GUESS };

/* What an event says of itself. Its texts last until the next is read. */
struct reading {
    struct kind_parts *parts;
    struct text host;
    enum trust host_trust;
    enum grade grade;
    bool is_protected;
    enum kind_basis basis;
    bool continues;    /* its text goes on from the event before, as in a stack trace */
    bool has_priority; /* a syslog PRI, beside which a level word does not count */
    struct spot host_spot, grade_spot, kind_spot;
    struct text workload;
    char workload_room[WEIR_NAME_MAX + TEXT_PADDING];
};

/* What was found in the last resource that an outline had. */
struct known_resource {
    struct buffer text;
    size_t host_start; /* in that text */
    size_t host_size;
    enum trust host_trust;
    bool has_escaped_host;
    bool has_namespace;
};

struct json_reader {
    const struct schema *schema;
    const struct key *key;
    struct kinds *kinds;
    struct lexicon *lexicon;
    struct buffer field_room;
    size_t depth; /* how many of the layers the event has */
    struct layer layers[LAYERS];
    struct text unscanned; /* unless empty, the first layer has yet to scan this */
    struct known_resource resource;
    /* The HEC envelope that came beside the event. It is scanned only when it may matter. */
    struct text envelope_text;
    bool has_scanned_envelope;
    struct layer envelope;
    struct pairs pairs; /* of the innermost text; its `separator` is 0 if that has none */
};

static inline bool is_within(struct text part, struct text whole) {
    return (uintptr_t)part.data - (uintptr_t)whole.data < whole.size;
}

void json_reader_init(struct json_reader *reader, const struct schema *schema,
                      struct event_fields fields);
void json_reader_destroy(struct json_reader *reader);

/* Starts on an event, with what came beside it. `meta` may be NULL. */
void json_reader_begin(struct json_reader *reader, const struct meta *meta,
                       struct kind_parts *parts, struct reading *reading);

/* Then reads padded text of any form. Returns the size of the object that starts it, or 0. */
size_t json_reader_read(struct json_reader *reader, struct text text, struct reading *reading);

/* In place of that, for an object that came with an outline. False if it must be read after all. */
bool json_reader_follow(struct json_reader *reader, struct text object,
                        const struct outline *outline, struct reading *reading);

/* A quicker way for up to LABELLED_AT_ONCE of one resource. Labels the events whose body is free
 * text, and returns a bit for each of them, for kinds_describe_texts. */
uint64_t json_reader_label(struct json_reader *reader, const struct message *first,
                           const struct outline *const *outlines, size_t count,
                           struct event *events, struct tagged_text *texts, struct batch *batch);

/* Gives the event its severity and protection, where those are more than it has. */
void reading_apply(const struct reading *reading, struct event *event);

/* The rest are about the event that was read last. */

/* A field that the rules look at, in the outermost layer that has it. Fits a field_reader. */
struct text json_reader_field(void *reader, size_t field);

/* False if it names no time. */
bool json_reader_time(struct json_reader *reader, struct timestamp *stamp, struct spot *spot);

/* Adds to what `explanation` already says. */
void json_reader_explain(struct json_reader *reader, const struct reading *reading,
                         struct explanation *explanation);
