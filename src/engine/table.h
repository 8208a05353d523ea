/* The bounded table of sources. Its memory is reserved at once and touched only as it fills, so
 * it never has to be moved. Sources do not move while they live. */
#pragma once

#include "engine/names.h"
#include "engine/source.h"

struct table {
    struct source *slots; /* slot 0 is never used */
    uint32_t *index;      /* open addressing: hash bits above, a slot number below */
    uint32_t index_mask;
    uint32_t slot_mask;
    uint32_t capacity;
    uint32_t count;
    uint32_t end; /* one past the highest slot ever used */
    uint32_t free_slot;
    uint64_t secret;
    struct names names;
};

bool table_init(struct table *table, size_t capacity, uint64_t secret);
void table_destroy(struct table *table);

uint64_t table_hash(const struct table *table, const char *name, size_t size);
void table_prefetch_index(const struct table *table, uint64_t hash);
/* Returns the slot that it fetches, which need not be that of `hash`. */
const struct source *table_prefetch_source(const struct table *table, uint64_t hash);
void table_prefetch_removal(const struct table *table, uint64_t hash);
struct source *table_find(const struct table *table, uint64_t hash);

/* Returns a zeroed source, or NULL when the table is full. */
struct source *table_add(struct table *table, uint64_t hash, const char *name, size_t size);
void table_remove(struct table *table, struct source *source);

/* The next live source at or after `*cursor`, or NULL. */
struct source *table_next(const struct table *table, size_t *cursor);
