/* The threads that read inputs, each with its own event loop. */
#pragma once

#include "transport/transport.h"

#include <pthread.h>

struct worker {
    struct event_base *loop;
    char *read_buffer;
    struct event *stop;
    pthread_t thread;
};

struct worker *workers_new(size_t count);
void workers_free(struct worker *workers, size_t count);

/* They can be started again after they were stopped. */
void workers_start(struct worker *workers, size_t count);
void workers_stop(struct worker *workers, size_t count);
