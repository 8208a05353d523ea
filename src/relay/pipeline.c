#include "relay/pipeline.h"

#include "base/files.h"
#include "gate/memory.h"

/* Saving takes time in proportion to the sources, so a large table is saved less often. */
static const weir_time SAVE_INTERVAL = 5 * WEIR_SECOND;
static const weir_time SAVE_INTERVAL_PER_SOURCE = 60 * WEIR_SECOND / 1000000;

const double LATENCY_BOUNDS[LATENCY_BUCKETS] = {1e-5, 2.5e-5, 5e-5, 1e-4,   2.5e-4, 5e-4,
                                                1e-3, 2.5e-3, 5e-3, 2.5e-2, 0.1,    1};

static void wake_keeper(void *context) {
    struct pipeline *pipeline = context;
    if (pipeline->keeper)
        keeper_wake(pipeline->keeper);
}

static void keep_refused(const struct event *event, void *context) {
    struct pipeline *pipeline = context;
    struct event refused = *event;
    refused.reason = WEIR_REFUSED_DOWNSTREAM;
    if (pipeline->keeper)
        keeper_store(pipeline->keeper, &(const struct event *){&refused}, 1, true);
}

static void warn_of_orphans(const struct pipeline *pipeline) {
    const struct pipeline_settings *settings = pipeline->settings;
    g_autofree char *waiting = spool_waiting_directory(settings->directory);
    g_autoptr(GDir) entries = g_dir_open(waiting, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        bool claimed = false;
        for (size_t i = 0; i < settings->output_count; i++)
            claimed |= pipeline->spool && strcmp(name, settings->outputs[i].directory) == 0;
        if (claimed || !spool_has_backlog(settings->directory, name))
            continue;
        g_autoptr(GError) error = NULL;
        fail(&error,
             "events wait in %s/%s for an output that is gone; to send them to %s, stop "
             "weir and rename that directory to %s",
             waiting, name, settings->outputs->name, settings->outputs->directory);
        log_failure(pipeline->log, "backlog_orphaned", settings->gate.name, error);
    }
}

static void start_outputs(struct pipeline *pipeline) {
    const struct pipeline_settings *settings = pipeline->settings;
    size_t block_size = spool_block_size(settings->spool_size ? settings->spool_size : SIZE_MAX);
    if (settings->spool_size) {
        pipeline->spool = spool_open(settings->directory, settings->spool_size);
        pipeline->keeper =
            keeper_new(pipeline->spool, block_size, settings->gate.name, pipeline->log);
    }
    warn_of_orphans(pipeline);
    pipeline->output_site =
        (struct output_site){pipeline->spool, settings->directory, block_size, pipeline->log,
                             wake_keeper,     keep_refused,        pipeline};
    pipeline->outputs = g_new(struct output *, settings->output_count);
    for (size_t i = 0; i < settings->output_count; i++)
        pipeline->outputs[i] = output_start(&settings->outputs[i], &pipeline->output_site);
    if (pipeline->keeper)
        keeper_start(pipeline->keeper, pipeline->outputs, settings->output_count);
}

static void save_memory(struct pipeline *pipeline, bool final) {
    g_autoptr(GError) error = NULL;
    pipeline->unsaved =
        !gate_remember(pipeline->gate, pipeline->secret, pipeline->memory_path, final, &error);
    if (error)
        log_failure(pipeline->log, "baselines_not_saved", pipeline->settings->gate.name, error);
    size_t sources = weir_totals(gate_lock(pipeline->gate)).sources;
    gate_unlock(pipeline->gate);
    pipeline->next_save =
        clock_monotonic() + SAVE_INTERVAL + (weir_time)sources * SAVE_INTERVAL_PER_SOURCE;
}

struct pipeline *pipeline_start(const struct pipeline_settings *settings, struct log *log,
                                GError **error) {
    g_autofree char *memory_path = g_build_filename(settings->directory, "baselines", NULL);
    uint64_t secret;
    const struct format *format = settings->gate.format;
    if (!make_private_directory(settings->directory, error) ||
        (format->start &&
         !format->start(settings->gate.format_settings, settings->directory, log, error)))
        return NULL;
    struct gate *gate = gate_recall(&settings->gate, memory_path, log, &secret, error);
    if (!gate)
        return NULL;
    struct pipeline *pipeline = g_new(struct pipeline, 1);
    *pipeline = (struct pipeline){.settings = settings,
                                  .log = log,
                                  .gate = gate,
                                  .secret = secret,
                                  .memory_path = g_steal_pointer(&memory_path),
                                  .last_tick = clock_monotonic()};
    pthread_mutex_init(&pipeline->counts_lock, NULL);
    /* From here on, a crash must not leave a file that claims to be complete. */
    if (g_file_test(pipeline->memory_path, G_FILE_TEST_EXISTS))
        save_memory(pipeline, false);
    start_outputs(pipeline);
    return pipeline;
}

struct pipeline_counts pipeline_counts(struct pipeline *pipeline) {
    pthread_mutex_lock(&pipeline->counts_lock);
    struct pipeline_counts counts = pipeline->counts;
    pthread_mutex_unlock(&pipeline->counts_lock);
    return counts;
}

static void release(struct event *event, void *context) {
    const struct pipeline *pipeline = context;
    for (size_t i = 0; i < pipeline->settings->output_count; i++)
        if (pipeline->settings->outputs[i].stream == STREAM_ADMITTED &&
            output_takes(&pipeline->settings->outputs[i], event))
            output_offer(pipeline->outputs[i], &(const struct event *){event}, 1, false,
                         &(uint8_t){0});
}

static void log_announcement(struct log *log, const struct announcement *announcement) {
    json_t *fields = json_pack("{ss}", "message", announcement->sentence);
    json_object_update(fields, announcement->facts);
    log_event(log, announcement->severity == WEIR_INFO ? LOG_INFO : LOG_WARNING,
              announcement->topic, fields);
}

static void announce(const struct announcement *announcement, void *context) {
    struct pipeline *pipeline = context;
    const struct pipeline_settings *settings = pipeline->settings;
    log_announcement(pipeline->log, announcement);
    struct buffer payload = {0};
    settings->gate.format->announce(announcement, &payload);
    struct sender self = sender_named("weir");
    const struct event *event = &(struct event){
        .payload = buffer_text(&payload),
        .source = sender_name(&self),
        .kind_name = text_of(announcement->topic),
        .sender = &self,
        .arrival = clock_now(),
        .severity = announcement->severity,
        .flags = EVENT_ANNOUNCEMENT,
        .lane = WEIR_LANE_PRIORITY,
        .policy = "",
    };
    for (size_t i = 0; i < settings->output_count; i++)
        if (settings->outputs[i].announcements)
            output_offer(pipeline->outputs[i], &event, 1, false, &(uint8_t){0});
    buffer_free(&payload);
    pthread_mutex_lock(&pipeline->counts_lock);
    pipeline->counts.announcements++;
    pthread_mutex_unlock(&pipeline->counts_lock);
}

static uint64_t suppressed(const struct tally *tally) {
    return tally_of(tally->events, WEIR_REJECTED) + tally_of(tally->shadow, WEIR_REJECTED);
}

static void update_rates(struct pipeline *pipeline, weir_time now) {
    double elapsed = in_seconds(now - pipeline->last_tick);
    const struct tally *last = &pipeline->last_tally;
    struct pipeline_counts *counts = &pipeline->counts;
    pthread_mutex_lock(&pipeline->counts_lock);
    counts->received_rate =
        (double)(tally_received(&counts->tally) - tally_received(last)) / elapsed;
    counts->suppressed_rate = (double)(suppressed(&counts->tally) - suppressed(last)) / elapsed;
    if (counts->received_rate > 0)
        pipeline->unsaved = true;
    pipeline->last_tally = counts->tally;
    pthread_mutex_unlock(&pipeline->counts_lock);
    pipeline->last_tick = now;
}

static void tick_gate(struct pipeline *pipeline, bool last) {
    gate_tick(pipeline->gate, clock_now(), last,
              &(struct gate_voice){.announce = announce, .release = release, .context = pipeline});
}

void pipeline_tick(struct pipeline *pipeline) {
    weir_time now = clock_monotonic();
    update_rates(pipeline, now);
    tick_gate(pipeline, false);
    if (pipeline->unsaved && now >= pipeline->next_save)
        save_memory(pipeline, false);
}

void pipeline_finish(struct pipeline *pipeline) {
    tick_gate(pipeline, true);
}

static bool stop_outputs(struct pipeline *pipeline, weir_time deadline) {
    const struct pipeline_settings *settings = pipeline->settings;
    for (size_t i = 0; i < settings->output_count; i++)
        output_drain(pipeline->outputs[i], deadline);
    if (pipeline->keeper)
        keeper_stop(pipeline->keeper);
    bool whole = true;
    for (size_t i = 0; i < settings->output_count; i++) {
        uint64_t lost = output_stop(pipeline->outputs[i]);
        if (lost)
            log_event(pipeline->log, LOG_ERROR, "events_lost",
                      json_pack("{ss sI}", "output", settings->outputs[i].name, "events",
                                (json_int_t)lost));
        whole &= !lost;
    }
    return whole;
}

bool pipeline_stop(struct pipeline *pipeline, weir_time deadline) {
    bool whole = stop_outputs(pipeline, deadline);
    if (pipeline->keeper) {
        keeper_free(pipeline->keeper);
        spool_close(pipeline->spool);
    }
    if (tally_received(&pipeline->counts.tally) ||
        g_file_test(pipeline->memory_path, G_FILE_TEST_EXISTS))
        save_memory(pipeline, true);
    gate_free(pipeline->gate);
    g_free(pipeline->outputs);
    g_free(pipeline->memory_path);
    g_free(pipeline);
    return whole;
}
