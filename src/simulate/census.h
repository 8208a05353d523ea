/* Numbers the distinct sources of a recording from 0, in order of appearance.
 *
 * With a million sources each look-up misses the cache, which a GHashTable cannot prefetch. */
#pragma once

#include "base/event.h"

enum { CENSUS_ABSENT = -1 };

struct census;

struct census *census_new(size_t most_sources);
void census_free(struct census *census);

/* Gives each event's key, and begins to fetch its place. */
void census_expect(const struct census *census, const struct event *events, size_t count,
                   uint64_t *keys);

/* These return the source's number. It is absent after `census_add` only if the census is full. */
ptrdiff_t census_find(const struct census *census, uint64_t key);
ptrdiff_t census_add(struct census *census, uint64_t key);

size_t census_count(const struct census *census);
