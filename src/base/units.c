#include "base/units.h"

#include "base/text.h"

struct unit {
    const char *name;
    double factor;
};

static const struct unit SIZES[] = {
    {"", 1},         {"B", 1},        {"k", 1e3},      {"kB", 1e3},  {"M", 1e6},
    {"MB", 1e6},     {"G", 1e9},      {"GB", 1e9},     {"TB", 1e12}, {"KiB", 0x1p10},
    {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {NULL, 0},
};

static const struct unit DURATIONS[] = {
    {"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}, {NULL, 0},
};

/* Reads a number and its unit from `*text`, and moves past them. */
static const struct unit *read_quantity(const char **text, const struct unit *units,
                                        double *value) {
    char *at;
    if (!is_digit(**text) && **text != '.')
        return NULL;
    double number = g_ascii_strtod(*text, &at);
    if (at == *text)
        return NULL;
    at += strspn(at, " ");
    struct text name = {at, 0};
    while (is_letter(at[name.size]))
        name.size++;
    *text = text_end(name) + strspn(text_end(name), " ");
    for (; units->name; units++) {
        *value = number * units->factor;
        if (text_equal_caseless(name, text_of(units->name)))
            return units;
    }
    return NULL;
}

bool size_parse(const char *text, double *bytes, bool *has_unit) {
    const struct unit *unit = read_quantity(&text, SIZES, bytes);
    if (unit && has_unit)
        *has_unit = g_str_has_suffix(unit->name, "B");
    return unit && !*text && *bytes < 0x1p62;
}

bool duration_parse(const char *text, weir_time *duration) {
    const double century = 100 * 365.25 * 86400;
    double total = 0;
    do {
        double part;
        if (!read_quantity(&text, DURATIONS, &part))
            return false;
        total += part;
    } while (*text);
    if (total > century)
        return false;
    *duration = (weir_time)(total * WEIR_SECOND + 0.5);
    return true;
}
