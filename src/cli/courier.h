/* Hands records to a pipeline's outputs: through the running relay or, if there is none, through
 * one without inputs in this process. */
#pragma once

#include "replay/replay.h"

struct courier;

struct courier *courier_open(const char *config, const char *state_dir, GError **error);

bool courier_reaches(const struct courier *courier, const char *pipeline);

/* Sent events are delivered or on disk. */
enum courier_result courier_send(const struct courier *courier, const char *pipeline,
                                 struct text records, GError **error);

bool courier_close(struct courier *courier, GError **error);
