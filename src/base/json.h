/* JSON output: helpers for jansson, and direct writing for lines that come by the million. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>
#include <weir.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Bytes that are not UTF-8 become U+FFFD. */
json_t *json_from_text(struct text text);
json_t *json_from_time(weir_time wall);
json_t *json_from_rate(double rate);

/* These give "" and 0 for a field that is absent, or of another type. */
static inline const char *field_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double field_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

void json_write(struct buffer *out, const json_t *value);
/* Inside an object, with the comma before it where one is due. The key must need no escapes. */
void json_write_key(struct buffer *out, const char *key);
void json_write_string(struct buffer *out, struct text text);
void json_write_hex(struct buffer *out, struct text bytes, struct text separator); /* a string */
void json_write_count(struct buffer *out, uint64_t count);
void json_write_seconds(struct buffer *out, weir_time time); /* to the microsecond */

#define JSON_WRITE_RAW(out, literal) buffer_add_text(out, TEXT(literal))
