/* Sends again what a connection that has ended may not have delivered. All but the first function
 * may block. */
#include "output/state.h"

void output_retire_wire(struct output *output) {
    if (output->sink && output->sink->linger)
        tail_keep(&output->tail, &output->wire, output->sink);
    else
        wire_clear(&output->wire);
}

static char *path_of(const struct output *output) {
    return spool_unconfirmed_path(output->site->directory, output->settings->directory);
}

static void save(struct output *output) {
    g_autofree char *path = path_of(output);
    g_autoptr(GError) error = NULL;
    output->repeats_are_saved = output->site->spool && tail_save(&output->tail, path, &error);
    if (error)
        log_failure(output->site->log, "backlog_failed", output->settings->name, error);
}

void repeat_load(struct output *output) {
    g_autofree char *path = path_of(output);
    g_autoptr(GError) error = NULL;
    if (output->site->spool && !tail_load(&output->tail, path, &error))
        log_failure(output->site->log, "backlog_damaged", output->settings->name, error);
    output->status.waiting += output->tail.repeat_events;
    output->repeats_are_saved = true;
}

static void collect_repeats(struct output *output) {
    struct sink *sink = g_steal_pointer(&output->ended_sink);
    struct ending ending = sink->linger(sink);
    sink->close(sink);
    uint64_t before = output->tail.repeat_events;
    tail_end(&output->tail, ending.undelivered, ending.was_reset && output->settings->resends);
    pthread_mutex_lock(&output->lock);
    output->status.waiting += output->tail.repeat_events - before;
    pthread_mutex_unlock(&output->lock);
}

void repeat_settle_ended_sink(struct output *output) {
    if (!output->ended_sink)
        return;
    collect_repeats(output);
    if (output->tail.repeat_events)
        save(output);
}

uint64_t repeat_send(struct output *output) {
    g_autoptr(GError) error = NULL;
    /* A reload may have put another kind of destination in the stream's place. */
    const struct transport *transport = output->settings->endpoints->transport;
    struct sink *sink = transport->datagrams || transport->confirms ? NULL : output->sink;
    enum send_result result =
        sink ? sink->send(sink, tail_next_repeat(&output->tail), true, &error) : SEND_DONE;
    uint64_t events = result == SEND_DONE ? tail_finish_repeat(&output->tail, sink) : 0;
    if (!tail_next_repeat(&output->tail))
        save(output);
    pthread_mutex_lock(&output->lock);
    output->status.waiting -= events;
    *(sink ? &output->status.repeated : &output->status.dropped) += events;
    if (result == SEND_BROKEN)
        output_disconnect(output, error);
    pthread_cond_broadcast(&output->progress);
    pthread_mutex_unlock(&output->lock);
    return events;
}

uint64_t repeat_finish(struct output *output) {
    g_autoptr(GError) error = NULL;
    struct sink *sink = output->sink;
    pthread_mutex_lock(&output->lock);
    if (sink && sink->linger && sink->send(sink, &(struct wire){0}, false, &error) == SEND_BROKEN)
        output_disconnect(output, error);
    pthread_mutex_unlock(&output->lock);
    if (output->ended_sink)
        collect_repeats(output);
    if (output->tail.repeat_events)
        save(output);
    return output->repeats_are_saved ? output->tail.repeat_events : 0;
}
