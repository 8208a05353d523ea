#pragma once

#include "base/text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The same in every run and release, so it may be stored. */
static inline uint64_t hash_text(struct text text, uint64_t seed) {
    return XXH3_64bits_withSeed(text.data, text.size, seed);
}

/* A seed for a table whose keys come from senders, so that they cannot aim at collisions. */
static inline uint64_t hash_new_secret(void) {
    return (uint64_t)g_random_int() << 32 | g_random_int();
}
