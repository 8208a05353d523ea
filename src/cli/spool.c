/* weir spool */
#include "cli/cli.h"

#include "cli/replay.h"
#include "cli/spool_list.h"
#include "gate/event_line.h"
#include "relay/settings.h"

#include <stdio.h>

enum { PRINT_AT = 64 * 1024 };

struct reading {
    struct spool_filter filter;
    const char *pipeline;
    struct spool_list *list; /* NULL for `cat` */
    uint64_t printed;
    struct buffer lines;
};

static void write_optional(struct buffer *out, struct text key, const char *value) {
    buffer_add_text(out, key);
    if (value && *value)
        json_write_string(out, text_of(value));
    else
        JSON_WRITE_RAW(out, "null");
}

static void write_base64(struct buffer *out, struct text key, struct text bytes) {
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes.data, bytes.size);
    buffer_add_text(out, key);
    json_write_string(out, text_of(encoded));
}

static void write_tags(struct buffer *out, const struct event *event) {
    static const char *const keys[EVENT_TAGS] = {
        ",\"sourcetype\":", ",\"index\":", ",\"envelope\":", ",\"refusal\":"};
    for (size_t tag = 0; tag < EVENT_TAGS; tag++) {
        if (!event_tag(event, tag).size)
            continue;
        buffer_add_text(out, text_of(keys[tag]));
        json_write_string(out, event_tag(event, tag));
    }
}

static void write_event(struct reading *reading, const struct event *event, const char *output) {
    struct buffer *out = &reading->lines;
    JSON_WRITE_RAW(out, "{\"n\":");
    json_write_count(out, ++reading->printed);
    JSON_WRITE_RAW(out, ",");
    event_write_fields(out, event);
    write_optional(out, TEXT(",\"code\":"), weir_reason_code(event->reason));
    write_optional(out, TEXT(",\"policy\":"), event->policy);
    write_optional(out, TEXT(",\"pipeline\":"), reading->pipeline);
    write_optional(out, TEXT(",\"sender\":"), event->sender->name);
    JSON_WRITE_RAW(out, ",\"monotonic\":");
    json_write_seconds(out, event->arrival.monotonic);
    if (output)
        write_optional(out, TEXT(",\"waiting_for\":"), output);
    if (event->flags & EVENT_TRUNCATED)
        JSON_WRITE_RAW(out, ",\"truncated\":true");
    write_tags(out, event);
    if (event->context.size)
        write_base64(out, TEXT(",\"context_base64\":"), event->context);
    if (g_utf8_validate_len(event->payload.data, event->payload.size, NULL)) {
        JSON_WRITE_RAW(out, ",\"payload\":");
        json_write_string(out, event->payload);
    } else {
        write_base64(out, TEXT(",\"payload_base64\":"), event->payload);
    }
    JSON_WRITE_RAW(out, "}\n");
}

static bool print_lines(struct buffer *lines) {
    bool printed = !lines->size || fwrite(lines->data, lines->size, 1, stdout) == 1;
    lines->size = 0;
    return printed;
}

static bool visit(const struct event *event, const char *output, void *context) {
    struct reading *reading = context;
    if (!spool_filter_matches(&reading->filter, event))
        return true;
    if (reading->list)
        spool_list_add(reading->list, reading->pipeline, event, output);
    else
        write_event(reading, event, output);
    return reading->lines.size < PRINT_AT || print_lines(&reading->lines);
}

static bool read_spools(const struct settings *settings, const char *only, struct browse *browse,
                        GError **error) {
    struct reading *reading = browse->context;
    if (only && !settings_pipeline(settings, only, error))
        return false;
    for (size_t i = 0; i < settings->pipeline_count; i++) {
        reading->pipeline = settings->pipelines[i].gate.name;
        if (!only || strcmp(only, reading->pipeline) == 0)
            spool_browse(settings->pipelines[i].directory, browse);
    }
    print_lines(&reading->lines);
    buffer_free(&reading->lines);
    return spool_report_read(browse, settings->state_dir, error);
}

static bool show(const struct spool_request *request, bool as_list, bool as_json, GError **error) {
    struct reading reading = {0};
    struct browse browse = {.visit = visit, .context = &reading};
    if (!spool_filter_init(&reading.filter, &browse, request, error))
        return false;
    g_autoptr(settings_t) settings = settings_load(request->config, NULL, TO_INSPECT, error);
    if (!settings)
        return false;
    reading.list = as_list ? spool_list_new() : NULL;
    bool read = read_spools(settings, request->pipeline, &browse, error);
    if (reading.list)
        spool_list_print(reading.list, browse.bytes, as_json);
    return read;
}

static const char SUMMARY[] = "  list    Sum the stored events by source and reason\n"
                              "  cat     Print each as a line of JSON\n"
                              "  replay  Send the rejected ones to the outputs, each only once";

bool command_spool(int argc, char **argv, GError **error) {
    g_autofree char *path = NULL;
    g_autofree char *pipeline = NULL;
    g_autofree char *source = NULL;
    g_autofree char *since = NULL;
    g_autofree char *until = NULL;
    g_autofree char *reason = NULL;
    g_autofree char *rate = NULL;
    gboolean as_json = FALSE;
    const GOptionEntry options[] = {
        OPTION_CONFIG(&path),
        OPTION_TEXT("pipeline", 0, &pipeline, "NAME", "Only this pipeline"),
        OPTION_TEXT("source", 0, &source, "S", "A source, host, address, network, or pattern"),
        OPTION_TEXT("since", 0, &since, "T",
                    "From this time (UTC unless it says), or this long ago"),
        OPTION_TEXT("until", 0, &until, "T", "Before this time"),
        OPTION_TEXT("reason", 0, &reason, "R", "Reasons, codes or dispositions, with commas"),
        OPTION_TEXT("rate", 0, &rate, "N", "Events a second to replay; default 10000"),
        OPTION_FLAG("json", &as_json, "Print the list as JSON lines"),
        {NULL}};
    g_auto(GStrv) rest = parse_options(argc, argv, "list|cat|replay", SUMMARY, options, error);
    if (!rest)
        return false;
    if (g_strv_length(rest) != 1 ||
        !g_strv_contains((const char *[]){"list", "cat", "replay", NULL}, *rest))
        return fail_wrong_call(error, "use weir spool list, cat or replay");
    struct spool_request request = {path, pipeline, source, since, until, reason, rate, false};
    return strcmp(*rest, "replay") == 0
               ? replay(&request, error)
               : show(&request, strcmp(*rest, "list") == 0, as_json, error);
}
