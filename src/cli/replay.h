/* weir spool replay: sends rejected events on, through the relay's own outputs. */
#pragma once

#include "cli/spool_filter.h"

bool replay(const struct spool_request *request, GError **error);
