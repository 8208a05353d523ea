/* What one thread needs to describe events by a schema, in the JSON format and in syslog. */
#pragma once

#include "format/json/schema.h"

struct json_reader {
    const struct schema *schema;
    struct json_scanner *scanner;
    struct kinds *kinds;
};

static inline struct json_reader json_reader_for(const struct schema *schema,
                                                 struct event_fields fields) {
    return (struct json_reader){schema, json_scanner_new(schema->paths),
                                kinds_new(schema->rules, fields)};
}

static inline void json_reader_destroy(struct json_reader *reader) {
    json_scanner_free(reader->scanner);
    kinds_free(reader->kinds);
}

/* A field that the rules look at, in what was scanned last. Fits a field_reader. */
static inline struct text json_reader_field(void *context, size_t field) {
    struct json_reader *reader = context;
    return json_whole_value(reader->scanner, reader->schema->rule_fields[field]);
}
