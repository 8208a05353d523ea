/* The loops that look at every byte of an event. They are written once, in kernels.c, and built
 * for each instruction set; scan_best picks at run time. All take padded text. */
#pragma once

#include "base/message.h"

enum { HEADS_AT_ONCE = 64 };

/* How far a syslog header is regular. */
enum head_form {
    HEAD_IRREGULAR,  /* none of its parts are set */
    HEAD_UNTIL_DATA, /* RFC 5424's, up to the structured data */
    HEAD_UNTIL_TAG,  /* RFC 3164's, up to the program */
    HEAD_WHOLE,
};

struct head {
    struct text host;
    struct text message_id; /* only with HEAD_UNTIL_DATA */
    uint8_t form;
    uint8_t stamp_start; /* 0 if it has no PRI; the stamp ends before the host */
    uint8_t priority;
};

/* A program's name, which may be empty, and the text that follows a head. Both are padded. */
struct tagged_text {
    struct text tag;
    struct text text;
};

/* The pairs of bytes with which a text may open that is more than free text: for each first byte,
 * a range of second ones. Starts zeroed. */
struct openings {
    uint8_t least[256];
    uint16_t count[256];
};

static inline void openings_add(struct openings *openings, uint8_t first, uint8_t least,
                                uint8_t most) {
    if (openings->count[first]) {
        most = MAX(most, openings->least[first] + openings->count[first] - 1);
        least = MIN(least, openings->least[first]);
    }
    openings->least[first] = least;
    openings->count[first] = most - least + 1;
}

static inline bool openings_have(const struct openings *openings, const char *at) {
    return (uint8_t)(at[1] - openings->least[(uint8_t)*at]) < openings->count[(uint8_t)*at];
}

/* A skeleton has up to SIZE bytes, taken from the first REACH of the text, and is made in ROOM. */
enum { SKELETON_SIZE = 64, SKELETON_REACH = 512, SKELETON_ROOM = 144 };

enum { SKELETONS_AT_ONCE = 64 };

/* The words that a message's template, not its occasion, put there, each followed by '-'. */
struct skeleton {
    struct text text;
    size_t size;
    char words[SKELETON_ROOM];
};

enum { CUE_SIZE = 4, CUE_GROUPS = 8 };

/* Words to look for, in groups. Only the low half of each ASCII byte is compared, so letter case
 * is ignored, and a few other texts are found too. Starts zeroed. */
struct cues {
    uint8_t groups[CUE_SIZE][16];
};

static inline void cues_add(struct cues *cues, size_t group, const char word[CUE_SIZE]) {
    for (size_t i = 0; i < CUE_SIZE; i++)
        cues->groups[i][word[i] & 15] |= 1U << group;
}

enum { SPARE_LINE_ENDS = 63, JSON_RUN = 4096 };

/* The offsets, in a run of JSON, of each opening quote and of { } [ ] : outside strings. */
struct json_marks {
    size_t count;
    bool has_backslash;
    uint16_t offsets[JSON_RUN + 32];
};

/* Carried from one run of blocks to the next; starts zeroed. */
struct json_carry {
    uint64_t in_string;
    uint64_t escaped;
};

struct scan {
    const char *name;
    /* Lists each LF and NUL until it has as many as wanted, or the spare more. Returns how many. */
    size_t (*line_ends)(struct text text, const char **ends, size_t wanted);
    /* The offset of the first quote or backslash, or the size. */
    size_t (*plain_string_end)(struct text text);
    /* Takes up to HEADS_AT_ONCE. */
    void (*syslog_heads)(const struct message *messages, size_t count, struct head *heads,
                         struct tagged_text *texts);
    /* Of the texts that have a bit, those that are no pairs, and start with no event's name and
     * none of the openings. */
    uint64_t (*free_texts)(const struct openings *openings, const struct tagged_text *texts,
                           uint64_t among);
    /* Makes each from its `text`, for up to SKELETONS_AT_ONCE. */
    void (*skeletons)(struct skeleton *skeletons, size_t count);
    /* A bit for each of up to 64 texts that has a cue, or is one short word. */
    uint64_t (*find_cues)(const struct cues *cues, const struct text *texts, size_t count);
    /* Takes up to JSON_RUN bytes. */
    void (*json_marks)(struct text text, struct json_carry *carry, struct json_marks *marks);
};

/* The offset of the first LF or NUL, or the size. */
static inline size_t scan_line_size(const struct scan *scan, struct text text) {
    const char *ends[1 + SPARE_LINE_ENDS];
    return scan->line_ends(text, ends, 1) ? (size_t)(*ends - text.data) : text.size;
}

enum { SCAN_VARIANTS = 4 };

/* All that this CPU can run, the fastest first. Returns how many. */
size_t scan_variants(const struct scan *variants[SCAN_VARIANTS]);
const struct scan *scan_best(void);
