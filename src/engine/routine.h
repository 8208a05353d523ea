/* Which kinds each source sends when it is calm. A fixed cache shared by all sources: pairs that
 * recur stay, and one-offs displace only each other. */
#pragma once

#include <weir.h>

enum { ROUTINE_SETS = 1 << 15, ROUTINE_WAYS = 8, ROUTINE_ENTRIES = ROUTINE_SETS * ROUTINE_WAYS };

struct routine_entry {
    uint16_t tag;   /* 0 marks a free way */
    uint16_t since; /* the second it was first seen, modulo 2^16 */
};

struct routine {
    struct routine_entry entries[ROUTINE_ENTRIES];
};

void routine_prefetch(const struct routine *routine, uint64_t key);
void routine_note(struct routine *routine, uint64_t key, weir_time now);

/* Whether the kind was routine before the flood that became a storm at `storm_start`. */
bool routine_predates(struct routine *routine, uint64_t key, weir_time storm_start);

void routine_restore(struct routine *routine, size_t place, uint16_t tag, weir_time now);
