#include "cli/replay.h"

#include "cli/cli.h"
#include "cli/courier.h"
#include "relay/settings.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct errand {
    struct courier *courier;
    weir_time next_progress;
};

static enum courier_result send_records(void *errand, const char *pipeline, struct text records,
                                        GError **error) {
    return courier_send(((struct errand *)errand)->courier, pipeline, records, error);
}

static void show_progress(void *context, const char *pipeline, const struct replay_counts *counts) {
    struct errand *errand = context;
    bool on_terminal = isatty(STDERR_FILENO);
    if (clock_monotonic() < errand->next_progress)
        return;
    errand->next_progress = clock_monotonic() + (on_terminal ? 1 : 10) * WEIR_SECOND;
    char time[RFC3339_SIZE];
    timestamp_format(counts->reached, time);
    fprintf(stderr, "%s: %s events replayed, up to %s%s", pipeline,
            as_count((double)counts->sent).text, time, on_terminal ? "\r" : "\n");
}

static void print_outcome(const struct replay_counts *counts) {
    fprintf(stderr, "%sReplayed %s events.", isatty(STDERR_FILENO) ? "\x1b[K" : "",
            as_count((double)counts->sent).text);
    if (counts->sent_before)
        fprintf(stderr, " %s had been replayed before.",
                as_count((double)counts->sent_before).text);
    if (counts->outdated)
        fprintf(stderr, " %s were left out, as their alarms have changed since.",
                as_count((double)counts->outdated).text);
    fputc('\n', stderr);
}

bool spool_report_read(const struct browse *browse, const char *state_dir, GError **error) {
    if (access(state_dir, F_OK) < 0 && errno == ENOENT)
        fprintf(stderr,
                "weir: no relay has run with state_dir %s; pass its configuration with -c\n",
                state_dir);
    if (browse->damaged_places)
        fprintf(stderr, "weir: skipped %s damaged part(s) of the spool\n",
                as_count((double)browse->damaged_places).text);
    return spool_check_read(browse, state_dir, error);
}

/* Without a configuration, the list can have pipelines that were removed long ago. */
static bool is_wanted(const struct spool_request *request, const struct courier *courier,
                      const char *pipeline) {
    if (request->pipeline)
        return strcmp(request->pipeline, pipeline) == 0;
    return request->config || courier_reaches(courier, pipeline);
}

bool replay(const struct spool_request *request, GError **error) {
    struct replay run;
    g_autoptr(settings_t) settings = replay_init(&run, request, error)
                                         ? settings_load(request->config, NULL, TO_INSPECT, error)
                                         : NULL;
    if (!settings || (request->pipeline && !settings_pipeline(settings, request->pipeline, error)))
        return false;
    struct errand errand = {courier_open(request->config, settings->state_dir, error),
                            clock_monotonic() + WEIR_SECOND};
    if (!errand.courier)
        return false;
    const struct replay_way way = {send_records, show_progress, &errand};
    bool done = true;
    for (size_t i = 0; done && i < settings->pipeline_count; i++) {
        const struct pipeline_settings *pipeline = &settings->pipelines[i];
        if (is_wanted(request, errand.courier, pipeline->gate.name))
            done = replay_pipeline(&run, pipeline->gate.name, pipeline->directory, &way, error);
    }
    done &= courier_close(errand.courier, done ? error : NULL);
    print_outcome(&run.counts);
    return done && spool_report_read(&run.browse, settings->state_dir, error);
}
