/* weir spool */
#include "cli/spool.h"

#include "cli/cli.h"
#include "cli/replay.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct census {
    struct spool_reading *reading;
    uint64_t rejected;
    uint64_t waiting;
};

static bool count_event(const struct event *event, const char *output, void *context) {
    struct census *census = context;
    if (spool_filter_matches(&census->reading->search.filter, event))
        ++*(output || event_is_held(event) ? &census->waiting : &census->rejected);
    return true;
}

static bool confirm_purge(struct spool_reading *reading, bool is_confirmed, GError **error) {
    struct census census = {.reading = reading};
    struct browse *browse = &reading->search.browse;
    browse->parts = is_confirmed ? BROWSE_DEFERRED | BROWSE_WAITING : BROWSE_ALL;
    browse->visit = count_event;
    browse->context = &census;
    spool_read_pipelines(reading);
    browse->context = NULL;
    if (census.waiting)
        fprintf(stderr, "%s.\n",
                as_plural((double)census.waiting,
                          "such event{s} still wait{s|} to be sent, and stay{s|}")
                    .text);
    if (is_confirmed)
        return true;
    if (!isatty(STDIN_FILENO))
        return fail_wrong_call(error, "this would remove %s for good; add --yes",
                               as_plural((double)census.rejected, "held-back event").text);
    char answer[16] = "";
    fprintf(stderr, "Remove %s for good? [y/N] ",
            as_plural((double)census.rejected, "held-back event").text);
    return (fgets(answer, sizeof answer, stdin) && g_ascii_tolower(*answer) == 'y') ||
           fail(error, "nothing was removed");
}

/* Fails if a part could not be read at all. */
static bool report_read(const struct browse *browse, const char *state_dir, GError **error) {
    if (access(state_dir, F_OK) < 0 && errno == ENOENT)
        fprintf(stderr,
                "weir: no relay has run with state_dir %s; pass its configuration with -c\n",
                state_dir);
    report_damage((double)browse->damaged_places);
    return spool_check_read(browse, state_dir, error);
}

static bool act(const char *action, const struct spool_request *request, bool as_json,
                bool is_confirmed, GError **error) {
    if (strcmp(action, "replay") == 0)
        return run_job(JOB_REPLAY, request, error);
    g_autoptr(settings_t) settings = NULL;
    struct spool_reading reading = {.request = request};
    bool is_done =
        spool_search_init(&reading.search, request, g_get_num_processors(), error) &&
        (reading.settings = settings = settings_load(request->config, NULL, TO_INSPECT, error)) &&
        (!request->pipeline || settings_pipeline(settings, request->pipeline, error));
    if (is_done && strcmp(action, "purge") == 0)
        is_done =
            confirm_purge(&reading, is_confirmed, error) && run_job(JOB_PURGE, request, error);
    else if (is_done && strcmp(action, "list") == 0)
        spool_list(&reading, as_json);
    else if (is_done)
        spool_cat(&reading);
    is_done = is_done && report_read(&reading.search.browse, settings->state_dir, error);
    spool_search_clear(&reading.search);
    return is_done;
}

static const char SUMMARY[] = "  list    Sum the stored events by source and reason\n"
                              "  cat     Print each as a line of JSON\n"
                              "  replay  Send the rejected ones to the outputs, each only once\n"
                              "  purge   Remove the rejected ones from the disk";

bool command_spool(int argc, char **argv, GError **error) {
    struct spool_request request = {0};
    gboolean as_json = FALSE;
    gboolean is_confirmed = FALSE;
    const GOptionEntry options[] = {
        OPTION_CONFIG(&request.config),
        OPTION_TEXT("pipeline", 0, &request.pipeline, "NAME", "Only this pipeline"),
        OPTION_TEXT("source", 0, &request.source, "S",
                    "A source, host, address, network, or pattern"),
        OPTION_TEXT("text", 0, &request.text, "T",
                    "Text anywhere in the event, or /a regular expression/"),
        OPTION_TEXT("kind", 0, &request.kind, "K", "A kind, or a pattern with *"),
        OPTION_TEXT("severity", 0, &request.severity, "S", "Severities, with commas"),
        OPTION_TEXT("since", 0, &request.since, "T",
                    "From this time (UTC unless it says), or this long ago"),
        OPTION_TEXT("until", 0, &request.until, "T", "Before this time"),
        OPTION_TEXT("reason", 0, &request.reason, "R",
                    "Reasons, codes or dispositions, with commas"),
        OPTION_TEXT("rate", 0, &request.rate, "N", "Events a second to replay; default 10000"),
        OPTION_FLAG("json", &as_json, "Print the list as JSON lines"),
        OPTION_FLAG("yes", &is_confirmed, "Purge without asking"),
        {NULL}};
    g_auto(GStrv) rest =
        parse_options(argc, argv, "list|cat|replay|purge", SUMMARY, options, error);
    bool is_known =
        rest && g_strv_length(rest) == 1 &&
        g_strv_contains((const char *[]){"list", "cat", "replay", "purge", NULL}, *rest);
    bool is_done =
        rest && (is_known ? act(*rest, &request, as_json, is_confirmed, error)
                          : fail_wrong_call(error, "use weir spool list, cat, replay or purge"));
    for (const GOptionEntry *option = options; option->long_name; option++)
        if (option->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)option->arg_data);
    return is_done;
}
