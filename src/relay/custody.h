/* Whether a pipeline's events would survive a crash. For any thread. */
#pragma once

#include "relay/pipeline.h"

/* These are `secure` and `can_secure` of struct intake. */
enum custody pipeline_secure(const struct pipeline *pipeline, struct receipt receipt,
                             weir_time patience);
bool pipeline_can_secure(const struct pipeline *pipeline);
