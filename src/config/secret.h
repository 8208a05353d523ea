/* A secret is never in the configuration itself, which says {file: PATH} or {env: NAME}. */
#pragma once

#include "config/config.h"

struct secret_place {
    struct setting setting;
    const char *file;
    const char *variable;
};

/* False if the setting is absent, or has a problem. */
bool secret_locate(struct setting setting, struct secret_place *place);

/* Its first line that is not empty, which lives as long as the config; NULL after a problem. */
char *secret_read(const struct secret_place *place);

/* Both steps. NULL also without `load`, for commands that have no use for secrets. */
const char *setting_secret(struct setting setting, bool load);
