/* Turns settings into typed, checked values. */
#include "config/document.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

const char *setting_text(struct setting setting, const char *fallback) {
    if (setting.node && !node_text(setting.node))
        setting_problem(setting, "expected a single value, not a list or a map");
    return node_text(setting.node) ? node_text(setting.node) : fallback;
}

const char *const *setting_texts(struct setting list) {
    size_t count = setting_count(list);
    const char **texts = config_keep(list.config, g_new0(const char *, count + 1), g_free);
    for (size_t i = 0; i < count; i++)
        texts[i] = setting_text(setting_item(list, i), "");
    return texts;
}

static bool find_choice(const char *text, const char *const *choices, size_t *index) {
    for (*index = 0; choices[*index]; ++*index)
        if (g_ascii_strcasecmp(text, choices[*index]) == 0)
            return true;
    return false;
}

size_t setting_choice(struct setting setting, const char *const *choices, size_t fallback) {
    const char *text = setting_text(setting, NULL);
    size_t index;
    if (!text)
        return fallback;
    if (find_choice(text, choices, &index))
        return index;
    g_autofree char *fix = config_suggest(text, choices);
    setting_problem(setting, "'%s' is not a choice; %s", text, fix);
    return fallback;
}

bool setting_bool(struct setting setting, bool fallback) {
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on", NULL};
    const char *text = setting_text(setting, NULL);
    size_t index;
    if (text && find_choice(text, spellings, &index))
        return index % 2;
    if (text)
        setting_problem(setting, "'%s' is neither true nor false", text);
    return fallback;
}

bool setting_switch(struct setting *section, bool fallback) {
    if (setting_is_map(*section))
        return true;
    bool on = setting_bool(*section, fallback);
    section->node = NULL;
    return on;
}

double setting_number(struct setting setting, double fallback, double least, double most) {
    const char *text = setting_text(setting, NULL);
    double number;
    if (!text)
        return fallback;
    if (text_to_number(text_of(text), &number) && number >= least && number <= most)
        return number;
    setting_problem(setting, "'%s' will not do; give a number from %.12g to %.12g", text, least,
                    most);
    return fallback;
}

size_t setting_whole(struct setting setting, size_t fallback, size_t least, size_t most) {
    double number = setting_number(setting, (double)fallback, (double)least, (double)most);
    if (number != (double)(size_t)number)
        setting_problem(setting, "%g is not a whole number", number);
    return (size_t)number;
}

size_t setting_size(struct setting setting, size_t fallback, size_t least, size_t most) {
    const char *text = setting_text(setting, NULL);
    double bytes;
    if (!text)
        return fallback;
    if (size_parse(text, &bytes, NULL) && bytes >= (double)least && bytes <= (double)most)
        return (size_t)bytes;
    g_autofree char *low = g_format_size_full(least, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *high = g_format_size_full(most, G_FORMAT_SIZE_IEC_UNITS);
    setting_problem(setting, "'%s' will not do; give a size such as 8MiB, from %s to %s", text, low,
                    high);
    return fallback;
}

weir_time setting_duration(struct setting setting, weir_time fallback, weir_time least,
                           weir_time most) {
    const char *text = setting_text(setting, NULL);
    weir_time duration;
    if (!text)
        return fallback;
    if (duration_parse(text, &duration) && duration >= least && duration <= most)
        return duration;
    setting_problem(setting, "'%s' will not do; give a time such as 30s or 5m, from %.9gs to %.9gs",
                    text, in_seconds(least), in_seconds(most));
    return fallback;
}

struct network *setting_networks(struct setting list, size_t *count) {
    *count = setting_count(list);
    struct network *networks = config_keep(list.config, g_new0(struct network, *count), g_free);
    for (size_t i = 0; i < *count; i++) {
        struct setting item = setting_item(list, i);
        const char *text = setting_text(item, "::");
        if (!network_parse(text, &networks[i]))
            setting_problem(
                item, "'%s' will not do; give an address, or a network as in 10.0.9.0/28", text);
    }
    return networks;
}
