/* What weir spool list and cat share. */
#pragma once

#include "relay/settings.h"
#include "replay/filter.h"

/* A copy may be run on another thread. */
struct spool_search {
    const struct settings *settings;
    const char *only_pipeline; /* may be NULL */
    struct spool_filter filter;
    struct browse browse;
    const char *pipeline; /* whose spool is being read */
};

/* Browses each pipeline's spool. `browse.visit` must still ask the filter. */
void spool_search_run(struct spool_search *search);

/* Prints each event as a line of JSON. */
void spool_cat(struct spool_search *search);

/* Prints the events' sums by source and reason. */
void spool_list(struct spool_search *search, bool as_json);
