/* weir spool list: stored events, summed by source and reason. */
#pragma once

#include "base/event.h"

struct spool_list;

struct spool_list *spool_list_new(void);
void spool_list_add(struct spool_list *list, const char *pipeline, const struct event *event,
                    bool waiting);

/* Frees the list. */
void spool_list_print(struct spool_list *list, uint64_t bytes_on_disk, bool as_json);
