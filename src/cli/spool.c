/* weir spool */
#include "cli/spool.h"

#include "cli/cli.h"
#include "cli/replay.h"

void spool_search_run(struct spool_search *search) {
    search->browse.wants_context = &search->filter;
    for (size_t i = 0; i < search->settings->pipeline_count; i++) {
        const struct pipeline_settings *pipeline = &search->settings->pipelines[i];
        search->pipeline = pipeline->gate.name;
        if (!search->only_pipeline || strcmp(search->only_pipeline, search->pipeline) == 0)
            spool_browse(pipeline->directory, &search->browse);
    }
}

static bool show(const struct spool_request *request, bool as_list, bool as_json, GError **error) {
    struct spool_search search = {.only_pipeline = request->pipeline};
    if (!spool_filter_init(&search.filter, &search.browse, request, error))
        return false;
    g_autoptr(settings_t) settings = settings_load(request->config, NULL, TO_INSPECT, error);
    if (!settings || (request->pipeline && !settings_pipeline(settings, request->pipeline, error)))
        return false;
    search.settings = settings;
    if (as_list)
        spool_list(&search, as_json);
    else
        spool_cat(&search);
    return spool_report_read(&search.browse, settings->state_dir, error);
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
