#include "output/output.h"

#include "base/files.h"

enum { KIB = 1024, MIB = 1024 * KIB };

static void read_endpoints(struct setting to, struct output_settings *settings) {
    size_t count = setting_count(to);
    settings->endpoints = config_keep(to.config, g_new0(struct endpoint, count), g_free);
    if (setting_present(to) && !count)
        setting_problem(to, "give an address, as in tcp://siem.example.net:514");
    for (size_t i = 0; i < count; i++) {
        struct endpoint *endpoint = &settings->endpoints[settings->endpoint_count];
        if (!endpoint_configure(setting_item(to, i), endpoint))
            continue;
        settings->endpoint_count++;
        if (endpoint->transport->datagrams != settings->endpoints->transport->datagrams)
            setting_problem(to, "addresses that fail over must be all streams or all datagrams");
    }
}

static enum framing read_framing(struct setting item, const struct output_settings *settings) {
    static const char *const framings[] = {"lf", "octet-counted", NULL};
    struct setting framing = setting_get(item, "framing");
    if (!settings->endpoint_count || !settings->endpoints->transport->datagrams)
        return setting_choice(framing, framings, FRAMING_LINES);
    if (setting_present(framing))
        setting_problem(framing, "datagrams need no framing; remove it");
    return FRAMING_DATAGRAMS;
}

void output_configure(struct setting item, const struct format *format, void *format_settings,
                      struct output_settings *settings) {
    static const char *const streams[] = {"admitted", "all", "rejected", NULL};
    *settings = (struct output_settings){.format = format};
    read_endpoints(setting_require(item, "to", "tcp://siem.example.net:514"), settings);
    settings->name = setting_text(setting_get(item, "name"),
                                  settings->endpoint_count ? settings->endpoints->url : "");
    settings->directory = config_keep(item.config, file_name_for(settings->name), g_free);
    settings->stream = setting_choice(setting_get(item, "stream"), streams, STREAM_ADMITTED);
    settings->announcements =
        setting_bool(setting_get(item, "announcements"), settings->stream != STREAM_REJECTED);
    settings->max_queue_size = setting_size(setting_get(item, "max_queue_size"), (size_t)8 * MIB,
                                            KIB, (size_t)64 * KIB * MIB);
    settings->encoder = format->new_encoder(format_settings, item, read_framing(item, settings));
}
