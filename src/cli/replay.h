/* weir spool replay: sends rejected events on, through the relay's own outputs. */
#pragma once

#include "replay/filter.h"

bool replay(const struct spool_request *request, GError **error);

/* After browsing: tells of damage, and fails if a part could not be read at all. */
bool spool_report_read(const struct browse *browse, const char *state_dir, GError **error);
