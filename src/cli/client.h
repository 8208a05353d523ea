/* Calls the running relay's API through its control socket. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* A command is `posted`, even if empty. `arguments` holds names and values in turn and ends with
 * NULL; a NULL value is left out. */
json_t *client_call(const char *state_dir, const struct text *posted, const char *page,
                    const char *const *arguments, GError **error);
