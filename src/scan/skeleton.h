/* Reduces free text to the words of its template, 64 bytes at a time. Part of kernels.c.
 *
 * A token is left out when it has a digit, looks like an address, path or hex id, stands alone in
 * quotes, or follows a word such as "user" or a key such as "name=". */
#pragma once

#include "scan/scan.h"
#include "scan/vector.h"

/* What precedes a block: 1 where a token at its start would be a name, or be quoted. */
struct cues {
    uint64_t name;
    uint64_t quote;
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

/* The places right after `word`, where it starts at one of `starts`. */
static inline uint64_t after_word(const char *at, uint64_t starts, const char *word, size_t size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < size; i++)
        starts = (starts & block_equal(at, word[i], 0x20)) << 1;
    return starts;
}

#define AFTER(word, starts) after_word(at, starts, word, sizeof(word) - 1)

/* The ends of the tokens that their own bytes do not rule out. */
static inline uint64_t plain_word_ends(const char *at, uint64_t token, uint64_t odd_bytes) {
    uint64_t four_long = token << 1 & token << 2 & token << 3 & token << 4;
    uint64_t not_hex = ends_of_tokens_with(token, ~block_between(at, 'a', 'f', 0x20));
    return token << 1 & ~token & ~ends_of_tokens_with(token, odd_bytes) & (not_hex | ~four_long);
}

static inline uint64_t after_name_words(const char *at, uint64_t starts) {
    return AFTER("user", starts) | AFTER("for", starts) | AFTER("from", starts) |
           AFTER("by", starts);
}

/* The equals signs that follow a key such as "username". Most blocks have none to look at. */
static inline uint64_t after_name_keys(const char *at, uint64_t equals) {
    const uint64_t anywhere = UINT64_MAX;
    if (!equals)
        return 0;
    return equals & (AFTER("user", anywhere) | AFTER("name", anywhere) | AFTER("host", anywhere) |
                     AFTER("acct", anywhere) | AFTER("id", anywhere));
}

/* Of the tokens that end at `ends`, drops those that their surroundings show to be names. The
 * cues are those for this block's first byte, and become those for byte `next`. */
static inline uint64_t without_names(const char *at, uint64_t inside, uint64_t token, uint64_t ends,
                                     size_t next, struct cues *cues) {
    uint64_t equals = block_equal(at, '=', 0);
    uint64_t quotes = (block_equal(at, '"', 0) | block_equal(at, '\'', 0)) & inside;
    uint64_t name_words = ends & after_name_words(at, token & ~(token << 1));
    uint64_t name_keys = after_name_keys(at, equals);
    uint64_t before_name =
        (name_words & block_equal(at, ' ', 0)) | name_keys | (name_keys << 1 & quotes);
    uint64_t before_quoted = quotes & ~(equals << 1);

    uint64_t names = ends_of_tokens_with(token, before_name << 1 | cues->name) & ~name_words;
    uint64_t json_keys = (block_equal(at, ':', 0) & inside) >> 1;
    uint64_t quoted =
        ends_of_tokens_with(token, before_quoted << 1 | cues->quote) & quotes & ~json_keys;
    *cues = (struct cues){before_name >> (next - 1) & 1, before_quoted >> (next - 1) & 1};
    return ends & ~(names | quoted);
}

/* Adds the words among the first 64 bytes of `*rest` to `out`, and moves past them. */
static inline size_t skeleton_step(struct text *rest, struct cues *cues, char *out) {
    const char *at = rest->data;
    uint64_t inside = bits_below(rest->size);
    uint64_t digits = block_between(at, '0', '9', 0);
    uint64_t word = inside & (digits | block_between(at, 'a', 'z', 0x20) | block_equal(at, '_', 0) |
                              block_between(at, 0x80, 0xff, 0));
    uint64_t pathlike =
        block_between(at, '.', '/', 0) | block_equal(at, '@', 0) | block_equal(at, '\\', 0);
    uint64_t joiners = pathlike | block_equal(at, '-', 0) | block_equal(at, ':', 0);
    uint64_t token = word | (joiners & (word >> 1 | (joiners >> 1 & word >> 2)));
    uint64_t starts = token & ~(token << 1);

    /* A token near the edge may go on, so the next block starts with it. */
    size_t is_cut = (inside & (token | token << 1 | token << 2)) >> 63 & (starts > 1);
    size_t consumed = 64 - is_cut * (64 - highest_bit(starts | 1));
    token &= bits_below(consumed);

    uint64_t words = plain_word_ends(at, token, digits | pathlike);
    uint64_t kept = without_names(at, inside, token, words, consumed, cues);
    *rest = text_after(*rest, consumed);
    return block_gather_runs(at, tokens_ending_at(token, kept), '-', out);
}

static inline size_t skeleton(struct text text, char out[SKELETON_ROOM]) {
    struct cues cues = {0};
    size_t size = 0;
    for (struct text rest = text_first(text, SKELETON_REACH); rest.size && size < SKELETON_SIZE;)
        size += skeleton_step(&rest, &cues, out + size);
    return MIN(size, SKELETON_SIZE);
}
