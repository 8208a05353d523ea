#include "relay/relay.h"

#include "base/files.h"
#include "relay/route.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/thread.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

/* How long a shutdown keeps delivering before the rest goes to disk. */
static const weir_time DRAIN_TIME = 5 * WEIR_SECOND;

static void prepare_process(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    evthread_use_pthreads();
}

static bool lock_state(struct relay *relay, GError **error) {
    const char *directory = relay->settings->state_dir;
    g_autofree char *path = g_build_filename(directory, "lock", NULL);
    if (!make_private_directory(directory, error))
        return false;
    relay->state_lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (relay->state_lock >= 0 && flock(relay->state_lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return fail(error, "another weir is using %s; give each relay its own state_dir",
                    directory);
    return fail_errno(error, "cannot lock %s", path);
}

static bool is_delivering(const struct relay *relay) {
    for (size_t i = 0; i < relay->pipelines->len; i++) {
        const struct pipeline *pipeline = relay->pipelines->pdata[i];
        for (size_t j = 0; j < pipeline->settings->output_count; j++) {
            struct output_status status = output_status(pipeline->outputs[j]);
            if (status.connected && status.waiting)
                return true;
        }
    }
    return false;
}

/* In a shell pipeline, weir takes as long as a slow reader needs. */
static void exit_once_delivered(int fd, short what, void *context) {
    (void)fd, (void)what;
    struct relay *relay = context;
    if (is_delivering(relay))
        event_add(relay->finishing, &(struct timeval){.tv_usec = 10000});
    else
        event_base_loopbreak(relay->loop);
}

static void on_input_end(void *context) {
    struct relay *relay = context;
    if (++relay->inputs_ended == relay->inputs->len)
        event_active(relay->finishing, 0, 0);
}

static bool open_inputs(struct relay *relay, struct pipeline *pipeline, GError **error) {
    const struct settings *settings = relay->settings;
    struct station *stations = g_new(struct station, settings->workers);
    for (size_t i = 0; i < settings->workers; i++)
        stations[i] = (struct station){relay->workers[i].loop, relay->workers[i].read_buffer,
                                       route_new(pipeline, settings->decision_sample)};
    g_ptr_array_add(relay->stations, stations);

    for (size_t i = 0; i < pipeline->settings->input_count; i++) {
        const struct input_settings *input = &pipeline->settings->inputs[i];
        g_autofree struct open_input *open = g_new(struct open_input, 1);
        open->pipeline = pipeline;
        open->site = (struct input_site){
            input,        stations, settings->workers, pipeline->settings->directory, relay->log,
            on_input_end, relay};
        open->input = input->endpoint.transport->listen(&open->site, error);
        if (!open->input)
            return false;
        g_ptr_array_add(relay->inputs, g_steal_pointer(&open));
    }
    return true;
}

static bool open_pipelines(struct relay *relay, GError **error) {
    for (size_t i = 0; i < relay->settings->pipeline_count; i++) {
        struct pipeline *pipeline =
            pipeline_start(&relay->settings->pipelines[i], relay->log, error);
        if (!pipeline)
            return false;
        g_ptr_array_add(relay->pipelines, pipeline);
        if (!open_inputs(relay, pipeline, error))
            return false;
    }
    return true;
}

static void on_tick(int fd, short what, void *context) {
    (void)fd, (void)what;
    const struct relay *relay = context;
    for (size_t i = 0; i < relay->pipelines->len; i++)
        pipeline_tick(relay->pipelines->pdata[i]);
}

static void on_signal(int signal, short what, void *context) {
    (void)what;
    struct relay *relay = context;
    if (signal == SIGHUP)
        log_event(relay->log, LOG_WARNING, "signal_ignored",
                  json_pack("{ss}", "message", "restart weir to apply a new configuration"));
    else
        event_base_loopbreak(relay->loop);
}

static void watch(struct relay *relay, struct event *event, const struct timeval *interval) {
    g_ptr_array_add(relay->events, event);
    event_add(event, interval);
}

struct relay *relay_open(const struct settings *settings, struct log *log, GError **error) {
    prepare_process();
    struct relay *relay = g_new(struct relay, 1);
    *relay = (struct relay){
        .settings = settings,
        .log = log,
        .started = clock_now(),
        .pipelines = g_ptr_array_new(),
        .inputs = g_ptr_array_new_with_free_func(g_free),
        .stations = g_ptr_array_new_with_free_func(g_free),
        .workers = workers_new(settings->workers),
        .loop = event_base_new(),
        .events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free),
        .state_lock = -1,
    };
    const int signals[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        watch(relay, evsignal_new(relay->loop, signals[i], on_signal, relay), NULL);
    watch(relay, event_new(relay->loop, -1, EV_PERSIST, on_tick, relay),
          &(struct timeval){.tv_sec = 1});
    relay->finishing = evtimer_new(relay->loop, exit_once_delivered, relay);
    g_ptr_array_add(relay->events, relay->finishing);
    if (lock_state(relay, error) && open_pipelines(relay, error))
        return relay;
    relay_close(relay);
    return NULL;
}

void relay_run(struct relay *relay) {
    workers_start(relay->workers, relay->settings->workers);
    event_base_dispatch(relay->loop);
    workers_stop(relay->workers, relay->settings->workers);
}

bool relay_close(struct relay *relay) {
    for (size_t i = 0; i < relay->inputs->len; i++) {
        struct input *input = ((struct open_input *)relay->inputs->pdata[i])->input;
        input->close(input);
    }
    for (size_t i = 0; i < relay->pipelines->len; i++) {
        const struct station *stations = relay->stations->pdata[i];
        for (size_t j = 0; j < relay->settings->workers; j++)
            route_free(stations[j].intake);
        pipeline_finish(relay->pipelines->pdata[i]);
    }
    weir_time deadline = clock_monotonic() + DRAIN_TIME;
    bool whole = true;
    for (size_t i = 0; i < relay->pipelines->len; i++)
        whole &= pipeline_stop(relay->pipelines->pdata[i], deadline);

    workers_free(relay->workers, relay->settings->workers);
    g_ptr_array_unref(relay->events);
    event_base_free(relay->loop);
    g_ptr_array_unref(relay->inputs);
    g_ptr_array_unref(relay->stations);
    g_ptr_array_unref(relay->pipelines);
    if (relay->state_lock >= 0)
        close(relay->state_lock);
    g_free(relay);
    return whole;
}
