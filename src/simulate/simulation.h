/* Runs recorded traffic through a gate, on the events' own time. It sends and stores nothing. */
#pragma once

#include "gate/gate.h"

struct simulation_request {
    const struct gate_settings *settings;
    size_t max_event_size;
    char *const *inputs;        /* ends with NULL */
    const char *decisions_path; /* may be NULL */
};

/* Returns the summary that docs/simulate.md describes. */
json_t *simulate(const struct simulation_request *request, GError **error);
