#include "cli/playback.h"

#include "cli/progress.h"

enum { USUAL_MAX_EVENT_SIZE = 1024 * 1024 };

static const struct pipeline_settings *choose_pipeline(const struct settings *settings,
                                                       const char *name,
                                                       const struct format *format,
                                                       GError **error) {
    const struct pipeline_settings *chosen = NULL;
    size_t candidates = 0;
    if (name && !settings_pipeline(settings, name, error))
        return NULL;
    for (size_t i = 0; i < settings->pipeline_count; i++) {
        const struct gate_settings *gate = &settings->pipelines[i].gate;
        if ((!name || strcmp(name, gate->name) == 0) && (!format || format == gate->format)) {
            chosen = &settings->pipelines[i];
            candidates++;
        }
    }
    if (!candidates)
        fail_wrong_call(error, "no such pipeline has the format %s", format ? format->name : "");
    else if (candidates > 1)
        fail_wrong_call(error,
                        "the configuration has several pipelines; choose one with --pipeline");
    return candidates == 1 ? chosen : NULL;
}

static size_t max_event_size_of(const struct pipeline_settings *pipeline) {
    size_t size = pipeline->input_count ? 0 : USUAL_MAX_EVENT_SIZE;
    for (size_t i = 0; i < pipeline->input_count; i++)
        size = MAX(size, pipeline->inputs[i].max_event_size);
    return size;
}

/* Without -c or --format, a name such as eve.json or day.ndjson.gz says that it is JSON. */
static const char *format_by_name(const char *path) {
    return g_regex_match_simple("\\.(nd)?jsonl?([.-][0-9]+)?(\\.gz)?$", path,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0)
               ? "json"
               : "syslog";
}

bool playback_prepare(struct playback *playback, char *const *inputs,
                      struct simulation_request *request, GError **error) {
    const char *name = playback->format;
    if (!*inputs)
        return fail_wrong_call(error, "name the files to read, or - for standard input");
    const struct format *format = name ? format_named(name) : NULL;
    if (name && !format) {
        g_autofree char *fix = config_suggest(name, FORMAT_NAMES);
        return fail_wrong_call(error, "there is no format '%s'; %s", name, fix);
    }
    playback->settings =
        settings_load(playback->config, name ? name : format_by_name(*inputs), TO_TRY, error);
    const struct pipeline_settings *pipeline =
        playback->settings ? choose_pipeline(playback->settings, playback->pipeline, format, error)
                           : NULL;
    if (!pipeline)
        return false;
    request->settings = &pipeline->gate;
    request->max_event_size = max_event_size_of(pipeline);
    request->inputs = inputs;
    progress_begin(request);
    return true;
}

void playback_clear(struct playback *playback) {
    g_free(playback->config);
    g_free(playback->pipeline);
    g_free(playback->format);
    g_clear_pointer(&playback->settings, settings_free);
}
