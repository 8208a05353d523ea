/* Loads the YAML, and reports what is wrong with it. */
#include "config/document.h"

#include "base/text.h"

enum { MAX_DEPTH = 32, MAX_PROBLEMS_SHOWN = 20 };

struct problem {
    size_t line;
    char *text;
};

struct kept {
    void *data;
    GDestroyNotify destroy;
};

static bool fail_syntax(const char *name, const char *yaml, const yaml_parser_t *parser,
                        GError **error) {
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset; i++)
            line += yaml[i] == '\n';
        return fail_wrong_call(error, "%s:%zu: %s; save the file as UTF-8", name, line,
                               parser->problem);
    }
    return fail_wrong_call(
        error,
        "%s:%zu: %s%s%s; indent with plain spaces, and quote a lone - and values that have "
        "*, [, { or ': ' in them",
        name, line, parser->problem, parser->context ? " " : "",
        parser->context ? parser->context : "");
}

/* The loader takes quadratic time on deep nesting, and would ignore a second document. */
static bool check_shape(const char *name, struct text yaml, GError **error) {
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)yaml.data, yaml.size);
    int depth = 0;
    int documents = 0;
    bool ok = true;
    for (yaml_event_type_t type = YAML_NO_EVENT; ok && type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            ok = fail_syntax(name, yaml.data, &parser, error);
            break;
        }
        type = event.type;
        documents += type == YAML_DOCUMENT_START_EVENT;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        if (depth > MAX_DEPTH || (depth && documents > 1))
            ok = fail_wrong_call(error, "%s:%zu: %s", name, event.start_mark.line + 1,
                                 depth > MAX_DEPTH ? "nested more than 32 levels deep"
                                                   : "a second document; remove the '---' line");
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return ok;
}

static struct config *parse(const char *name, struct text yaml, GError **error) {
    if (!check_shape(name, yaml, error))
        return NULL;
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)yaml.data, yaml.size);
    struct config *config = g_new0(struct config, 1);
    if (yaml_parser_load(&parser, &config->document)) {
        config->name = g_strdup(name);
        config->asked = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
        config->ignored = g_hash_table_new(NULL, NULL);
        config->problems = g_array_new(FALSE, FALSE, sizeof(struct problem));
        config->kept = g_array_new(FALSE, FALSE, sizeof(struct kept));
    } else {
        fail_syntax(name, yaml.data, &parser, error);
        g_clear_pointer(&config, g_free);
    }
    yaml_parser_delete(&parser);
    return config;
}

struct config *config_parse(const char *name, const char *yaml, GError **error) {
    return parse(name, text_of(yaml), error);
}

struct config *config_load(const char *path, GError **error) {
    g_autofree char *yaml = NULL;
    g_autoptr(GError) cause = NULL;
    size_t size;
    if (!g_file_get_contents(path, &yaml, &size, &cause)) {
        fail_wrong_call(error, "%s", cause->message);
        return NULL;
    }
    return parse(path, (struct text){yaml, size}, error);
}

void config_free(struct config *config) {
    if (!config)
        return;
    for (size_t i = config->kept->len; i-- > 0;) {
        struct kept kept = g_array_index(config->kept, struct kept, i);
        kept.destroy(kept.data);
    }
    for (size_t i = 0; i < config->problems->len; i++)
        g_free(g_array_index(config->problems, struct problem, i).text);
    g_array_unref(config->kept);
    g_array_unref(config->problems);
    g_hash_table_unref(config->asked);
    g_hash_table_unref(config->ignored);
    yaml_document_delete(&config->document);
    g_free(config->name);
    g_free(config);
}

struct setting config_root(struct config *config) {
    return (struct setting){config, yaml_document_get_root_node(&config->document), "the file", 1};
}

void *config_keep(struct config *config, void *data, GDestroyNotify destroy) {
    struct kept kept = {data, destroy};
    if (data)
        g_array_append_val(config->kept, kept);
    return data;
}

void setting_problem(struct setting setting, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line =
        g_strdup_printf("%s:%zu: %s: %s", setting.config->name, setting.line, setting.key, what);
    struct problem problem = {setting.line, text_printable(text_of(line))};
    g_array_append_val(setting.config->problems, problem);
}

static void report_unknown_keys(struct config *config, yaml_node_t *map, GPtrArray *asked) {
    g_ptr_array_add(asked, NULL);
    const char *const *known = (const char *const *)asked->pdata;
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++) {
        yaml_node_t *key = yaml_document_get_node(&config->document, pair->key);
        const char *name = node_text(key) ? node_text(key) : "?";
        if (g_strv_contains(known, name))
            continue;
        g_autofree char *fix = config_suggest(name, known);
        setting_problem((struct setting){config, key, name, node_line(key)}, "unknown key; %s",
                        fix);
    }
}

static int by_line(const void *left, const void *right) {
    size_t a = ((const struct problem *)left)->line;
    size_t b = ((const struct problem *)right)->line;
    return (a > b) - (a < b);
}

bool config_verify(struct config *config, GError **error) {
    GHashTableIter maps;
    void *map;
    void *asked;
    g_hash_table_iter_init(&maps, config->asked);
    while (g_hash_table_iter_next(&maps, &map, &asked))
        if (!g_hash_table_contains(config->ignored, map))
            report_unknown_keys(config, map, asked);
    g_hash_table_remove_all(config->asked);
    if (!config->problems->len)
        return true;

    g_array_sort(config->problems, by_line);
    g_autoptr(GString) report = g_string_new("");
    for (size_t i = 0; i < MIN(config->problems->len, MAX_PROBLEMS_SHOWN); i++)
        g_string_append_printf(report, "%s%s", i ? "\n" : "",
                               g_array_index(config->problems, struct problem, i).text);
    if (config->problems->len > MAX_PROBLEMS_SHOWN)
        g_string_append_printf(report, "\nand %u more", config->problems->len - MAX_PROBLEMS_SHOWN);
    return fail_wrong_call(error, "%s", report->str);
}
