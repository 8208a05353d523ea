/* A view of bytes that someone else owns. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Every buffer that holds events has this many readable bytes after its end, so that readers can
 * load whole vectors without a bounds check for each byte. */
enum { TEXT_PADDING = 64 };

enum { CACHE_LINE = 64 };

struct text {
    const char *data;
    size_t size;
};

#define TEXT(literal) ((struct text){literal, sizeof(literal) - 1})

static inline struct text text_of(const char *string) {
    return (struct text){string, strlen(string)};
}

static inline struct text text_between(const char *begin, const char *end) {
    return (struct text){begin, (size_t)(end - begin)};
}

static inline const char *text_end(struct text text) {
    return text.data + text.size;
}

static inline struct text text_first(struct text text, size_t size) {
    return (struct text){text.data, MIN(text.size, size)};
}

static inline struct text text_after(struct text text, size_t skipped) {
    skipped = MIN(skipped, text.size);
    return (struct text){text.data + skipped, text.size - skipped};
}

static inline bool text_starts(struct text text, struct text prefix) {
    return text.size >= prefix.size && memcmp(text.data, prefix.data, prefix.size) == 0;
}

static inline bool text_equal(struct text a, struct text b) {
    return a.size == b.size && (!b.size || memcmp(a.data, b.data, b.size) == 0);
}

/* For two that are mostly the very same view, whose bytes then need not be read. */
static inline bool text_equal_often_same(struct text a, struct text b) {
    return (a.data == b.data && a.size == b.size) || text_equal(a, b);
}

static inline bool text_equal_caseless(struct text a, struct text b) {
    return a.size == b.size && (!a.size || g_ascii_strncasecmp(a.data, b.data, a.size) == 0);
}

/* Returns what precedes the first `separator`, or all of it, and leaves what follows in `rest`. */
static inline struct text text_split(struct text *rest, char separator) {
    const char *found = memchr(rest->data, separator, rest->size);
    struct text head = found ? text_between(rest->data, found) : *rest;
    *rest = text_after(*rest, head.size + 1);
    return head;
}

static inline bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

static inline bool is_upper(char c) {
    return (unsigned char)(c - 'A') < 26;
}

static inline bool is_letter(char c) {
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

/* How many digits the text starts with. */
static inline size_t count_digits(struct text text) {
    size_t digits = 0;
    while (digits < text.size && is_digit(text.data[digits]))
        digits++;
    return digits;
}

/* Reads a decimal number that fills the text, with an optional fraction. */
bool text_to_number(struct text text, double *number);

/* A copy that is safe to print: valid UTF-8, with control characters spelled out. */
char *text_printable(struct text text);

/* The same, cut between characters to at most that many bytes. */
char *text_printable_within(struct text text, size_t most);
