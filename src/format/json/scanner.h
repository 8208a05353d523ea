/* Finds chosen fields in a JSON object, in place and in one pass. It follows strings and nesting
 * exactly, and validates nothing else. */
#pragma once

#include "format/json/layouts.h"

enum { JSON_SCRATCH = 16384, JSON_LONGEST_UNESCAPED = 1024 };

struct json_scanner {
    const struct scan *scan;
    const struct paths *paths;
    struct layouts *layouts;
    const char **values; /* by field_id: where the value starts, or NULL */
    void **note;         /* shared by texts with the same fields, as in layouts.h; may be NULL */
    const char *end;
    struct buffer whole; /* only its room is used */
    size_t scratch_size;
    char scratch[JSON_SCRATCH + TEXT_PADDING];
};

struct json_scanner *json_scanner_new(const struct paths *paths);
void json_scanner_free(struct json_scanner *scanner);

/* Returns the length of the object that starts the padded text, or 0 if there is no whole one.
 * Fields found before the text broke off can still be read. */
size_t json_scan(struct json_scanner *scanner, struct text text);

static inline bool json_has(const struct json_scanner *scanner, field_id field) {
    return scanner->values[field];
}

/* A string's text, a number's or boolean's spelling, or that of an array's first item; otherwise
 * empty. It is padded, and lasts until the next scan. A string with escapes is cut at
 * JSON_LONGEST_UNESCAPED. */
struct text json_value(struct json_scanner *scanner, field_id field);

/* Like json_value, but never cut, and it lasts only until the next call. */
struct text json_whole_value(struct json_scanner *scanner, field_id field);

/* Like json_value, but an array gives its source text, up to the first closing bracket. */
struct text json_value_or_list(struct json_scanner *scanner, field_id field);
