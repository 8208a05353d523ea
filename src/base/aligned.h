/* Zeroed memory that starts at a cache line. g_aligned_alloc0 would write to all of it, and so make
 * an idle relay pay for room that only a flood uses. */
#pragma once

#include "base/text.h"

static inline void *aligned_new0(size_t size) {
    char *room = g_malloc0(size + CACHE_LINE);
    size_t gap = CACHE_LINE - (uintptr_t)room % CACHE_LINE;
    room[gap - 1] = (char)gap;
    return room + gap;
}

static inline void aligned_free(void *memory) {
    char *start = memory;
    g_free(start - start[-1]);
}
