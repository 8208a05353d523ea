/* The running relay: pipelines, and the inputs and workers that feed them. */
#pragma once

#include "relay/pipeline.h"
#include "relay/workers.h"

struct open_input {
    struct input *input;
    struct input_site site;
    const struct pipeline *pipeline;
};

/* Its lists do not change while it runs, so any thread may read them. */
struct relay {
    const struct settings *settings;
    struct log *log;
    struct moment started;
    GPtrArray *pipelines;
    GPtrArray *inputs;
    GPtrArray *stations; /* for each pipeline, an array with one for each worker */
    struct worker *workers;

    struct event_base *loop;
    GPtrArray *events;
    struct event *finishing;
    _Atomic size_t inputs_ended;
    int state_lock;
};

/* Locks the state directory, opens the spools and binds the inputs. */
struct relay *relay_open(const struct settings *settings, struct log *log, GError **error);

/* Returns on SIGTERM or SIGINT, or when every input has ended. */
void relay_run(struct relay *relay);

/* Reads what has arrived, delivers or stores it, and returns whether nothing was lost. */
bool relay_close(struct relay *relay);
