#include "cli/cli.h"

#include <stdio.h>

GStrv parse_options(int argc, char **argv, const char *usage, const char *summary,
                    const GOptionEntry *entries, GError **error) {
    g_autofree char *name = g_strconcat("weir ", argv[0], NULL);
    g_set_prgname(name);
    g_auto(GStrv) rest = NULL;
    const GOptionEntry others[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &rest, NULL, NULL}, {NULL}};
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_main_entries(context, others, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return NULL;
    if (rest && !usage) {
        fail_wrong_call(error, "%s takes no '%s'; give a configuration as -c FILE", name, *rest);
        return NULL;
    }
    return rest ? g_steal_pointer(&rest) : g_new0(char *, 1);
}

const char *field_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double field_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

void print_json(const json_t *value) {
    json_dumpf(value, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
}

struct figure as_count(double count) {
    char digits[24];
    size_t size = MIN((size_t)g_snprintf(digits, sizeof digits, "%.0f", count), sizeof digits - 1);
    struct figure figure = {{0}};
    for (size_t i = 0, at = 0; i < size; i++) {
        if (i && (size - i) % 3 == 0)
            figure.text[at++] = ',';
        figure.text[at++] = digits[i];
    }
    return figure;
}

struct figure as_rate(double rate) {
    struct figure figure = as_count(rate);
    if (rate > 0 && rate < 10)
        g_snprintf(figure.text, sizeof figure.text, "%.2f", rate);
    return figure;
}

struct figure as_size(double bytes) {
    g_autofree char *text = g_format_size((guint64)bytes);
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\xc2\xa0", " ", 0);
    struct figure figure;
    g_strlcpy(figure.text, plain->str, sizeof figure.text);
    return figure;
}

struct figure as_duration(double seconds) {
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && seconds < 3 * units[unit].seconds)
        unit++;
    struct figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.0f %s", seconds / units[unit].seconds,
               units[unit].name);
    return figure;
}
