/* weir's own SNMP engine, to which devices address their v3 informs. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "format/snmp/wire/message.h"

struct local_engine {
    size_t id_size; /* 0 until it is configured or started */
    char id[USM_LONGEST_NAME];
    uint32_t boots; /* 0 until it is started, as in a simulation */
    weir_time started;
};

static inline struct text local_engine_id(const struct local_engine *engine) {
    return (struct text){engine->id, engine->id_size};
}

/* Takes 5 to 32 bytes in hexadecimal. */
bool local_engine_set_id(struct local_engine *engine, const char *hex);
char *engine_id_to_hex(struct text id);

/* Counts this boot in the file, which also keeps an id that weir had to make up. */
bool local_engine_start(struct local_engine *engine, const char *path, GError **error);

struct engine_time local_engine_time(const struct local_engine *engine, weir_time monotonic);
bool local_engine_is_timely(const struct local_engine *engine, struct engine_time time,
                            weir_time monotonic);
