/* Keeps the exporters' templates across restarts. */
#pragma once

#include "base/log.h"
#include "format/flow/exporters/exporters.h"

/* A missing file is no error, and a damaged one is only logged: exporters repeat their templates.
 */
bool template_file_load(struct exporters *exporters, const char *path, struct log *log,
                        GError **error);
bool template_file_save(struct exporters *exporters, const char *path, GError **error);
