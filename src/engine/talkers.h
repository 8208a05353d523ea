/* The busiest sources, kept up to date so that a report never has to scan the table. */
#pragma once

#include "engine/source.h"

struct talkers {
    struct source *members[WEIR_TOP_SOURCES];
    size_t count;
    uint32_t bar; /* events in one window that earn a place */
};

struct weir;

void talkers_admit(struct weir *engine, struct source *source);
void talkers_remove(struct talkers *talkers, struct source *source);
void talkers_set_bar(struct weir *engine);
