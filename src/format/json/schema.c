#include "format/json/schema.h"

#include "format/common/severity.h"

static const char *const ROLE_KEYS[ROLES] = {
    [ROLE_HOST] = "host",         [ROLE_KIND] = "kind", [ROLE_MESSAGE] = "message",
    [ROLE_SEVERITY] = "severity", [ROLE_TIME] = "time", [ROLE_INSTANCE] = "instance",
};

static void free_schema(void *data) {
    struct schema *schema = data;
    for (size_t i = 0; i < SHAPE_COUNT; i++)
        for (size_t role = 0; role < ROLES; role++)
            g_free(schema->shapes[i].roles[role].list);
    paths_free(schema->paths);
    g_free(schema->shapes);
    g_free(schema->rule_fields);
    g_free(schema);
}

static void add_field(struct schema *schema, struct role_fields *fields, const char *name,
                      enum scale scale) {
    fields->list = g_renew(struct role_field, fields->list, fields->count + 1);
    fields->list[fields->count++] = (struct role_field){paths_add(schema->paths, name), scale};
}

static void add_built_in(struct schema *schema, struct role_fields *fields, const char *names) {
    for (struct text rest = text_of(names ? names : ""); rest.size;) {
        struct text scale_name = text_split(&rest, ' ');
        struct text name = text_split(&scale_name, '=');
        g_autofree char *terminated = g_strndup(name.data, name.size);
        enum scale scale = SCALE_WORDS;
        for (size_t i = 0; SCALE_NAMES[i]; i++)
            scale = text_equal(scale_name, text_of(SCALE_NAMES[i])) ? i : scale;
        add_field(schema, fields, terminated, scale);
    }
}

static void add_role(struct schema *schema, enum role role, struct setting fields,
                     enum scale scale) {
    struct setting own = {.config = fields.config};
    if (ROLE_KEYS[role])
        own = setting_get(fields, ROLE_KEYS[role]);
    const char *const *names = setting_texts(own);
    for (size_t i = 0; i < SHAPE_COUNT; i++) {
        schema->shapes[i].shape = &SHAPES[i];
        for (const char *const *name = names; *name; name++)
            add_field(schema, &schema->shapes[i].roles[role], *name, scale);
        add_built_in(schema, &schema->shapes[i].roles[role], SHAPES[i].fields[role]);
    }
}

struct schema *schema_configure(struct setting pipeline, const char *built_in_rules) {
    struct schema *schema = config_keep(pipeline.config, g_new0(struct schema, 1), free_schema);
    schema->rules = rules_configure(pipeline, built_in_rules);
    schema->paths = paths_new();
    schema->shapes = g_new0(struct schema_shape, SHAPE_COUNT);
    schema->priority_floor =
        setting_number(setting_get(pipeline, "priority_floor"), DEFAULT_PRIORITY_FLOOR, 0, 100);
    if (schema->priority_floor > 10)
        schema->priority_floor /= 10;

    struct setting fields = setting_get(pipeline, "fields");
    enum scale scale =
        setting_choice(setting_get(fields, "severity_scale"), SCALE_NAMES, SCALE_SCORE);
    for (enum role role = 0; role < ROLES; role++)
        add_role(schema, role, fields, scale);

    const char *const *names = rules_field_names(schema->rules);
    schema->rule_fields = g_new(field_id, g_strv_length((char **)names));
    for (size_t i = 0; names[i]; i++)
        schema->rule_fields[i] = paths_add(schema->paths, names[i]);
    paths_finish(schema->paths);
    return schema;
}

static const struct schema_shape *find_shape(const struct schema *schema,
                                             const struct json_scanner *scanner) {
    for (const struct schema_shape *shape = schema->shapes;; shape++) {
        const struct role_fields *markers = &shape->roles[ROLE_MARKER];
        if (!markers->count)
            return shape;
        for (size_t i = 0; i < markers->count; i++)
            if (json_has(scanner, markers->list[i].id))
                return shape;
    }
}

/* A copy, in one allocation, without the fields that the scanned text lacks. */
static struct schema_shape *narrow(const struct schema_shape *shape,
                                   const struct json_scanner *scanner) {
    size_t most = 0;
    for (size_t role = 0; role < ROLES; role++)
        most += shape->roles[role].count;
    struct schema_shape *narrowed = g_malloc(sizeof *narrowed + most * sizeof(struct role_field));
    struct role_field *end = (struct role_field *)(narrowed + 1);
    narrowed->shape = shape->shape;
    for (size_t role = 0; role < ROLES; role++) {
        struct role_field *list = end;
        for (size_t i = 0; i < shape->roles[role].count; i++)
            if (json_has(scanner, shape->roles[role].list[i].id))
                *end++ = shape->roles[role].list[i];
        narrowed->roles[role] = (struct role_fields){list, end - list};
    }
    return narrowed;
}

const struct schema_shape *schema_shape_of(const struct schema *schema,
                                           const struct json_scanner *scanner) {
    if (!scanner->note)
        return find_shape(schema, scanner);
    if (G_UNLIKELY(!*scanner->note))
        *scanner->note = narrow(find_shape(schema, scanner), scanner);
    return *scanner->note;
}

struct text schema_value(const struct schema_shape *shape, enum role role,
                         struct json_scanner *scanner) {
    const struct role_fields *fields = &shape->roles[role];
    for (size_t i = 0; i < fields->count; i++) {
        if (!json_has(scanner, fields->list[i].id))
            continue;
        struct text value = json_value(scanner, fields->list[i].id);
        if (value.size)
            return value;
    }
    return TEXT("");
}

static enum weir_severity by_steps(double number, double minor, double major, double critical) {
    if (number >= major)
        return number >= critical ? WEIR_CRITICAL : WEIR_MAJOR;
    return number >= minor ? WEIR_MINOR : WEIR_INFO;
}

static enum weir_severity on_scale(const struct schema *schema, enum scale scale, double number) {
    switch (scale) {
    case SCALE_SYSLOG:
        return severity_from_syslog(number < 0 || number > 7 ? 7 : (unsigned)number);
    case SCALE_SURICATA:
        return number == 1 ? WEIR_MAJOR : number == 2 ? WEIR_MINOR : WEIR_INFO;
    case SCALE_WINDOWS:
        return number == 1 ? WEIR_CRITICAL : number == 2 || number == 3 ? WEIR_MINOR : WEIR_INFO;
    case SCALE_WAZUH:
        return by_steps(number, 7, 12, 15);
    case SCALE_BUNYAN:
        return by_steps(number, 40, 60, 60);
    default:
        return severity_from_score(number, schema->priority_floor);
    }
}

enum weir_severity schema_severity(const struct schema *schema, const struct schema_shape *shape,
                                   struct json_scanner *scanner) {
    const struct role_fields *fields = &shape->roles[ROLE_SEVERITY];
    for (size_t i = 0; i < fields->count; i++) {
        struct role_field field = fields->list[i];
        if (!json_has(scanner, field.id))
            continue;
        struct text value = json_value(scanner, field.id);
        enum weir_severity severity;
        double number;
        if (field.scale != SCALE_WORDS && text_to_number(value, &number))
            return on_scale(schema, field.scale, number);
        if (severity_from_word(value, &severity))
            return severity;
    }
    return WEIR_INFO;
}

bool schema_is_authentication(const struct schema_shape *shape, struct json_scanner *scanner) {
    const struct text wanted = TEXT("authentication");
    const struct role_fields *categories = &shape->roles[ROLE_CATEGORY];
    for (size_t i = 0; i < categories->count; i++) {
        struct text list = json_value_or_list(scanner, categories->list[i].id);
        if (list.size >= wanted.size && memmem(list.data, list.size, wanted.data, wanted.size))
            return true;
    }
    struct text facility = schema_value(shape, ROLE_FACILITY, scanner);
    double number;
    return facility.size && text_to_number(facility, &number) && number >= 0 && number < 24 &&
           is_auth_facility((unsigned)number);
}

bool schema_kind(const struct schema_shape *shape, struct json_scanner *scanner, struct text object,
                 struct kind_parts *parts) {
    struct text family = schema_value(shape, ROLE_FAMILY, scanner);
    struct text kind = schema_value(shape, ROLE_KIND, scanner);
    parts->lower_first_tag = shape->shape->caseless_family && family.size && !parts->tag_count;
    kind_add_tag(parts, family);
    kind_add_tag(parts, kind);
    if (kind.size)
        return true;
    parts->free_text = schema_value(shape, ROLE_MESSAGE, scanner);
    if (!parts->free_text.size && !family.size)
        parts->free_text = object; /* its keys, mostly */
    parts->is_fleeting = scanner->scratch_size;
    return false;
}
