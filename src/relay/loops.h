/* An output that leads to its own pipeline's input sends each event round for ever. */
#pragma once

#include "relay/settings.h"

/* Notes a problem for each such output that the addresses alone give away. */
void check_for_loops(struct setting outputs, const struct pipeline_settings *pipeline);
