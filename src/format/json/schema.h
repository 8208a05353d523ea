/* The shapes and the user's own field names, compiled for the scanner, and what they say about
 * one scanned event. Syslog uses this too, for messages that are JSON. */
#pragma once

#include "config/config.h"
#include "format/common/kinds.h"
#include "format/json/scanner.h"
#include "format/json/shapes.h"

struct role_field {
    field_id id;
    enum scale scale;
};

struct role_fields {
    struct role_field *list;
    size_t count;
};

struct schema_shape {
    const struct shape *shape;
    struct role_fields roles[ROLES];
};

struct schema {
    const struct rules *rules;
    struct paths *paths;
    struct schema_shape *shapes;
    field_id *rule_fields;
    double priority_floor;
};

/* Reads the pipeline's `rules`, `fields` and `priority_floor`. Lives as long as the config. */
struct schema *schema_configure(struct setting pipeline, const char *built_in_rules);

/* The rest look at what `scanner` scanned last. The shape lasts until the next scan. */
const struct schema_shape *schema_shape_of(const struct schema *schema,
                                           const struct json_scanner *scanner);
struct text schema_value(const struct schema_shape *shape, enum role role,
                         struct json_scanner *scanner);
enum weir_severity schema_severity(const struct schema *schema, const struct schema_shape *shape,
                                   struct json_scanner *scanner);
bool schema_is_authentication(const struct schema_shape *shape, struct json_scanner *scanner);

/* Adds to `parts`, and returns whether the event names its kind. */
bool schema_kind(const struct schema_shape *shape, struct json_scanner *scanner, struct text object,
                 struct kind_parts *parts);
