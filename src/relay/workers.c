#include "relay/workers.h"

#include "base/threads.h"

#include <event2/event.h>

/* An event, because a loop that has not started yet would forget a break. */
static void on_stop(int fd, short what, void *loop) {
    (void)fd, (void)what;
    event_base_loopbreak(loop);
}

struct worker *workers_new(size_t count) {
    struct worker *workers = g_new0(struct worker, count);
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER); /* naps are short */
    for (size_t i = 0; i < count; i++) {
        workers[i].loop = event_base_new_with_config(config);
        if (!workers[i].loop)
            g_error("cannot make an event loop; raise the limit on open files, or lower workers");
        workers[i].read_buffer = g_malloc0(READ_BUFFER_SIZE + TEXT_PADDING);
        workers[i].stop = event_new(workers[i].loop, -1, 0, on_stop, workers[i].loop);
    }
    event_config_free(config);
    return workers;
}

void workers_free(struct worker *workers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        event_free(workers[i].stop);
        event_base_free(workers[i].loop);
        g_free(workers[i].read_buffer);
    }
    g_free(workers);
}

static void *run(void *loop) {
    event_base_loop(loop, EVLOOP_NO_EXIT_ON_EMPTY);
    return NULL;
}

void workers_start(struct worker *workers, size_t count) {
    for (size_t i = 0; i < count; i++)
        workers[i].thread = thread_start("worker", run, workers[i].loop);
}

void workers_stop(struct worker *workers, size_t count) {
    for (size_t i = 0; i < count; i++)
        event_active(workers[i].stop, 0, 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
}
