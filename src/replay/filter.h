/* The options that pick events from the spool. */
#pragma once

#include "gate/selector.h"
#include "spool/browse.h"

#include <glib.h>

/* The options as they were typed; any may be NULL. */
struct spool_request {
    const char *config;
    const char *pipeline;
    const char *source;
    const char *since;
    const char *until;
    const char *reason;
    const char *rate;
    bool source_is_exact; /* a name as the relay gave it, and no pattern */
};

struct spool_filter {
    const char *exact_source;
    bool by_source;
    struct selector selector;
    /* Neighbours are mostly of one source, so the last answer is kept. */
    uint64_t last_identity;
    bool last_matched;
};

/* Times and reasons go into `browse`, which can skip whole blocks. */
bool spool_filter_init(struct spool_filter *filter, struct browse *browse,
                       const struct spool_request *request, GError **error);
bool spool_filter_matches(struct spool_filter *filter, const struct event *event);

/* After browsing: fails if a part could not be read at all. */
bool spool_check_read(const struct browse *browse, const char *state_dir, GError **error);
