/* Learns what the events of a flood have in common, so that those of the same kind which differ can
 * pass. A field is a mark if a few values fill most of a sample. An event is known by the set of
 * marks in which it differs, and not by its values, so rotating those wins nothing.
 *
 * An engine follows 256 floods in this way, and a storm up to 16. Any further one is judged whole.
 */
#pragma once

#include <weir.h>

enum {
    SIGNATURES = 256,
    SIGNATURES_IN_STORM = 16,
    VOTE_SETS = 256,
    VOTE_WAYS = 4,
    COMMON_PLACES = 512,
    MARK_WORDS = (WEIR_FIELDS_MAX + 1 + 63) / 64, /* the severity is one more field */
};

struct mark {
    uint32_t key;
    uint16_t differing; /* a fading count of the events that did */
    uint8_t values;
    bool is_address;
};

struct signature {
    uint64_t key; /* of the flood; 0 marks a free one */
    weir_time last_used;
    float heat;
    uint32_t samples;
    uint32_t rounds; /* of sampling, each of which ends with new marks */
    weir_time round_ended;
    bool is_spelled;
    uint32_t mark_count;
    uint32_t address_count;
    struct mark marks[64 * MARK_WORDS];
    /* Where the last event that had every mark had them. Most of a flood's have the same. */
    uint32_t witness_size; /* its number of fields; 0 if there is none */
    uint8_t witness_places[64 * MARK_WORDS];
    struct weir_field witness_fields[64 * MARK_WORDS];
    uint32_t common_values[COMMON_PLACES]; /* open addressing; 0 marks a free place */
    uint8_t common_marks[COMMON_PLACES];
    struct vote {
        uint32_t value;
        uint32_t key;
        uint32_t count;
    } votes[VOTE_SETS * VOTE_WAYS];
};

/* The signatures of one storm. */
struct signature_set {
    uint64_t keys[SIGNATURES_IN_STORM];
    uint8_t places[SIGNATURES_IN_STORM];
    float most_heat;
    unsigned votes;
    char words[WEIR_NAME_MAX + 1]; /* for its heaviest flood */
};

/* An event's fields, read when they are first needed. */
struct reading {
    size_t count;
    bool is_read;
    struct weir_field fields[WEIR_FIELDS_MAX + 1];
};

struct likeness {
    uint64_t difference; /* stands for the marks in which the event differs; 0 for none */
    uint32_t addresses;  /* among the marks */
    bool is_too_early;   /* there are no marks yet */
    bool is_settled;     /* the marks come from a full sample */
    bool differs_in_address;
};

static inline uint32_t field_identity(const struct weir_field *field) {
    return (field->key * 0x9e3779b1U + field->value) | 1;
}

struct weir;
struct query;

/* Does nothing if the fields have been read. The severity comes last. */
void reading_take(const struct weir *engine, const struct query *query, struct reading *reading);

/* Compares the event with the flood `key`, whose heat is given, and learns from it. */
struct likeness marks_compare(struct weir *engine, struct signature_set *set, uint64_t key,
                              float heat, const struct query *query, struct reading *reading);

/* The flood's signature, if that takes no samples `until` some later time. Else NULL. */
struct signature *marks_at_rest(struct weir *engine, const struct signature_set *set, uint64_t key,
                                weir_time *until);

/* If the event has every mark: lists those of its fields, but for its severity. */
bool marks_list(struct signature *signature, const struct reading *reading,
                struct weir_field marks[WEIR_FIELDS_MAX], size_t *count);

/* signature_words.c: says which of the marks tell the flood from the rest. `marks` has each
 * field's, or NULL. */
void signature_spell(const struct weir_field_words *fields, const struct mark *const *marks,
                     size_t count, char words[WEIR_NAME_MAX + 1]);
