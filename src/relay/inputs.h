/* An input that outlives reloads, with its sockets and connections. Its transport sees only
 * storage that is here, so the pipeline behind it can be changed while the workers are stopped. */
#pragma once

#include "relay/pipeline.h"
#include "relay/workers.h"

struct relay;

struct open_input {
    struct input *input;
    struct input_site site;
    struct input_settings settings;
    char *pipeline_name;
    char *directory;
    struct station *stations;
    struct junction *junctions;
    const struct pipeline *pipeline; /* NULL until it is attached */
    atomic_bool has_ended;
    struct relay *relay;
};

struct open_input *input_open(struct relay *relay, const struct pipeline_settings *pipeline,
                              const struct input_settings *settings, GError **error);
void input_attach(struct open_input *open, const struct pipeline *pipeline);

/* Reads what has already arrived first. */
void input_close(struct open_input *open);

/* What `settings` say of this input, or NULL if they no longer have it. */
const struct input_settings *input_find(const struct open_input *open,
                                        const struct settings *settings);
