#pragma once

#include "relay/settings.h"

/* Becomes the configured user, if any, and gives that user the state directory. It keeps only the
 * capability that `keep_sender` needs. Call it before any thread is started. */
bool drop_privileges(const struct settings *settings, GError **error);
