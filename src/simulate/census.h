/* Numbers the distinct sources of a recording from 0, in order of appearance.
 *
 * With a million sources each look-up misses the cache, which a GHashTable cannot prefetch. */
#pragma once

#include "base/event.h"

enum { CENSUS_ABSENT = -1 };

struct census;

struct census *census_new(size_t most_sources);
void census_free(struct census *census);

/* Gives the number of each event's source. An unknown source gets the next
 * number if the event `may_enter` and there is room, and is otherwise absent. */
void census_take(struct census *census, const struct event *events, size_t count,
                 bool (*may_enter)(const struct event *event), ptrdiff_t *numbers);

size_t census_count(const struct census *census);
