/* Reduces free text to the words of its template. Part of kernels.c.
 *
 * A token is left out when it has a digit, looks like an address, path or hex id, stands alone in
 * quotes, is the value in key=value, or follows a word such as "user". */
#pragma once

#include "scan/scan.h"
#include "scan/vector.h"

struct tokens {
    uint64_t starts;
    uint64_t kept_ends; /* the byte after each token that may be a word of the template */
    size_t consumed;
};

/* Adding bits to a run of ones carries into the byte after that run, and no further. */
static inline uint64_t ends_of_tokens_with(uint64_t token, uint64_t bytes) {
    return (token + (bytes & token)) & ~token;
}

static inline struct tokens find_tokens(struct text text) {
    const char *at = text.data;
    uint64_t inside = bits_below(text.size);
    uint64_t digits = block_between(at, '0', '9', 0);
    uint64_t word = inside & (digits | block_between(at, 'a', 'z', 0x20) | block_equal(at, '_', 0) |
                              block_between(at, 0x80, 0xff, 0));
    uint64_t pathlike = inside & (block_between(at, '.', '/', 0) | block_equal(at, '@', 0) |
                                  block_equal(at, '\\', 0));
    uint64_t joiners = inside & (pathlike | block_equal(at, '-', 0) | block_equal(at, ':', 0));
    uint64_t token = word | (joiners & word >> 1);

    struct tokens tokens = {.starts = token & ~(token << 1), .consumed = MIN(text.size, 64)};
    /* A token near the edge may go on, so the next block starts with it. */
    uint64_t near_edge = text.size >= 64 ? (token | joiners) >> 61 : 0;
    if (near_edge && tokens.starts > 1) {
        tokens.consumed = highest_bit(tokens.starts);
        token &= bits_below(tokens.consumed);
    }
    uint64_t four_long = token << 1 & token << 2 & token << 3 & token << 4;
    uint64_t not_hex = ends_of_tokens_with(token, ~block_between(at, 'a', 'f', 0x20));
    tokens.kept_ends = token << 1 & ~token & ~ends_of_tokens_with(token, digits | pathlike) &
                       (not_hex | ~four_long);
    return tokens;
}

/* Up to eight bytes of a word, in lower case. */
static inline uint64_t packed(const char *at, size_t size) {
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return (GUINT64_FROM_LE(bytes) | 0x2020202020202020U) & bits_below(8 * size);
}

static inline bool is_word(uint64_t word, const char literal[9]) {
    return word == packed(literal, strlen(literal));
}

#define IS_WORD(word, literal) is_word(word, (const char[9]){literal})

static inline bool precedes_a_name(uint64_t word) {
    return IS_WORD(word, "user") | IS_WORD(word, "for") | IS_WORD(word, "from") |
           IS_WORD(word, "by");
}

static inline bool value_says_what_happened(uint64_t key) {
    return IS_WORD(key, "msg") | IS_WORD(key, "event") | IS_WORD(key, "action") |
           IS_WORD(key, "type") | IS_WORD(key, "op") | IS_WORD(key, "status") |
           IS_WORD(key, "result") | IS_WORD(key, "kind");
}

struct word_state {
    uint64_t previous;
    const char *previous_end;
};

static inline bool is_variable(struct text text, struct text word, uint64_t head,
                               const struct word_state *state) {
    if (word.data == text.data)
        return false;
    char before = word.data[-1];
    bool adjacent = word.data - state->previous_end <= 2;
    if (G_LIKELY(before == ' '))
        return adjacent & precedes_a_name(state->previous) & !precedes_a_name(head);
    bool quoted = (before == '"' || before == '\'') && text_end(word) < text_end(text) &&
                  *text_end(word) == before;
    return (quoted || before == '=') && !(adjacent && value_says_what_happened(state->previous));
}

static inline uint64_t fingerprint(struct text text, struct words *words) {
    text = text_first(text, FINGERPRINT_BYTES);
    struct word_state state = {.previous_end = text.data};
    uint64_t hash = 0;
    size_t count = 0;
    for (struct text rest = text; rest.size && count < FINGERPRINT_WORDS;) {
        struct tokens tokens = find_tokens(rest);
        for (uint64_t ends = tokens.kept_ends; ends && count < FINGERPRINT_WORDS;
             ends &= ends - 1) {
            size_t end = lowest_bit(ends);
            size_t start = highest_bit(tokens.starts & bits_below(end));
            struct text word = {rest.data + start, end - start};
            uint64_t head = packed(word.data, word.size);
            if (!is_variable(text, word, head, &state)) {
                uint64_t tail = word.size > 8 ? packed(text_end(word) - 8, 8) : 0;
                hash = (hash << 23 | hash >> 41) + head + tail * 0x9e3779b97f4a7c15U;
                hash *= 0xd6e8feb86659fd93U;
                words->list[count++] = word;
            }
            state = (struct word_state){head, text_end(word)};
        }
        rest = text_after(rest, tokens.consumed);
    }
    words->count = count;
    return hash;
}
