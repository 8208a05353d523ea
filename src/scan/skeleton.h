/* Reduces free text to the words of its template, 64 bytes at a time. Part of kernels.c.
 *
 * A token is left out when it has a digit, looks like an address, path or hex id, stands alone in
 * quotes, is the value in key=value, or follows a word such as "user". */
#pragma once

#include "scan/scan.h"
#include "scan/vector.h"

/* Places where a token would be a variable, by what stands before them. */
struct cues {
    uint64_t after_name_word;
    uint64_t after_equals;
    uint64_t after_quote;
};

/* Adding bits to a run of ones carries into the byte after that run, and no further. */
static inline uint64_t ends_of_tokens_with(uint64_t token, uint64_t bytes) {
    return (token + (bytes & token)) & ~token;
}

static inline uint64_t tokens_ending_at(uint64_t token, uint64_t ends) {
    uint64_t bytes = ends >> 1;
    for (unsigned reach = 1; reach < 64; reach *= 2) {
        bytes |= bytes >> reach & token;
        token &= token >> reach;
    }
    return bytes;
}

/* Where "user", "for", "from" or "by" stands as a word: its last byte's successor. */
static inline uint64_t name_word_ends(const char *at, uint64_t starts, uint64_t ends) {
#define LETTER(c) block_equal(at, c, 0x20)
    uint64_t f = (LETTER('f') & starts) << 1;
    uint64_t o = LETTER('o');
    uint64_t r = LETTER('r');
    uint64_t use = ((LETTER('u') & starts) << 1 & LETTER('s')) << 1 & LETTER('e');
    uint64_t user_or_for = (use | (f & o)) << 1 & r;
    uint64_t from = ((f & r) << 1 & o) << 1 & LETTER('m');
    uint64_t by = (LETTER('b') & starts) << 1 & LETTER('y');
    return (user_or_for | from | by) << 1 & ends;
#undef LETTER
}

/* In msg=started or action="deny", the value is what tells messages apart. */
static inline bool follows_telling_key(const char *text, const char *value) {
    static const char keys[][8] = {"\0\0\0\0\0msg", "\0\0\0event", "\0\0action", "\0\0\0\0type",
                                   "\0\0\0\0\0\0op", "\0\0status", "\0\0result"};
    const char *end = value - 1;
    end -= end > text && *end != '=';
    end -= end > text && end[-1] == '"';
    size_t size = MIN((size_t)(end - text), sizeof *keys);
    uint64_t key;
    memcpy(&key, end - size, sizeof key);
    key = size ? (GUINT64_FROM_LE(key) | 0x2020202020202020U) << 8 * (sizeof key - size) : 0;
    bool found = false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        uint64_t wanted;
        memcpy(&wanted, keys[i], sizeof wanted);
        wanted = GUINT64_FROM_LE(wanted);
        found |= (key ^ wanted) >> (lowest_bit(wanted) & ~7U) == 0;
    }
    return found;
}

/* The ends of the tokens that their own bytes do not rule out. */
static inline uint64_t plain_word_ends(const char *at, uint64_t token, uint64_t odd_bytes) {
    uint64_t four_long = token << 1 & token << 2 & token << 3 & token << 4;
    uint64_t not_hex = ends_of_tokens_with(token, ~block_between(at, 'a', 'f', 0x20));
    return token << 1 & ~token & ~ends_of_tokens_with(token, odd_bytes) & (not_hex | ~four_long);
}

static inline uint64_t without_values(const char *text, const char *at, uint64_t token,
                                      uint64_t kept_ends, uint64_t value_ends) {
    uint64_t starts = token & ~(token << 1);
    for (value_ends &= kept_ends; G_UNLIKELY(value_ends); value_ends &= value_ends - 1) {
        uint64_t end = value_ends & -value_ends;
        if (!follows_telling_key(text, at + highest_bit(starts & (end - 1))))
            kept_ends ^= end;
    }
    return kept_ends;
}

/* Adds the words among the first 64 bytes of `*rest` to `out`, and moves past them. */
static inline size_t skeleton_step(const char *text, struct text *rest, struct cues *cues,
                                   char *out) {
    const char *at = rest->data;
    uint64_t inside = bits_below(rest->size);
    uint64_t digits = block_between(at, '0', '9', 0);
    uint64_t word = inside & (digits | block_between(at, 'a', 'z', 0x20) | block_equal(at, '_', 0) |
                              block_between(at, 0x80, 0xff, 0));
    uint64_t pathlike = block_between(at, '.', '/', 0) | block_equal(at, '@', 0) | block_equal(at, '\\', 0);
    uint64_t joiners = pathlike | block_equal(at, '-', 0) | block_equal(at, ':', 0);
    uint64_t token = word | (joiners & word >> 1);
    uint64_t starts = token & ~(token << 1);

    /* A token near the edge may go on, so the next block starts with it. */
    size_t is_cut = (inside & (token | token << 1 | token << 2)) >> 63 & (starts > 1);
    size_t consumed = 64 - is_cut * (64 - highest_bit(starts | 1));
    token &= bits_below(consumed);

    uint64_t kept = plain_word_ends(at, token, digits | pathlike);
    uint64_t name_words = name_word_ends(at, starts, kept);
    uint64_t gaps = name_words & block_equal(at, ' ', 0);
    uint64_t quotes = (block_equal(at, '"', 0) | block_equal(at, '\'', 0)) & inside;
    uint64_t equals = block_equal(at, '=', 0);
    struct cues here = {gaps << 1 | cues->after_name_word, equals << 1 | cues->after_equals,
                        quotes << 1 | cues->after_quote};
    *cues = (struct cues){gaps >> (consumed - 1) & 1, equals >> (consumed - 1) & 1, quotes >> (consumed - 1) & 1};

    kept &= ~ends_of_tokens_with(token, here.after_name_word) | name_words;
    kept = without_values(text, at, token, kept,
                          ends_of_tokens_with(token, here.after_equals) |
                              (ends_of_tokens_with(token, here.after_quote) & quotes));
    *rest = text_after(*rest, consumed);
    return block_gather_runs(at, tokens_ending_at(token, kept), '-', out);
}

static inline size_t skeleton(struct text text, char out[SKELETON_ROOM]) {
    struct cues cues = {0};
    size_t size = 0;
    for (struct text rest = text_first(text, SKELETON_REACH); rest.size && size < SKELETON_SIZE;)
        size += skeleton_step(text.data, &rest, &cues, out + size);
    return MIN(size, SKELETON_SIZE);
}
