/* The options with which `weir spool` picks events. */
#pragma once

#include "gate/selector.h"
#include "spool/browse.h"

#include <glib.h>

struct spool_filter {
    bool by_source;
    struct selector selector;
    /* Neighbours are mostly of one source, so the last answer is kept. */
    uint64_t last_identity;
    bool last_matched;
};

/* Any of the texts may be NULL. Times and reasons go into `browse`, which can skip whole blocks. */
bool spool_filter_init(struct spool_filter *filter, struct browse *browse, const char *source,
                       const char *since, const char *until, const char *reasons, GError **error);
bool spool_filter_matches(struct spool_filter *filter, const struct event *event);
