#include "engine/table.h"

#include "engine/reserve.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* A few sources spread over the whole index would each have a page to themselves, and miss the TLB.
 * So it starts small, and is widened three times while that is still quick. */
enum {
    FIRST_INDEX_MASK = (1 << 13) - 1,
    SECOND_INDEX_MASK = (1 << 16) - 1,
    THIRD_INDEX_MASK = (1 << 18) - 1
};

static uint32_t mask_covering(size_t value) {
    return (uint32_t)(UINT64_MAX >> __builtin_clzll(value));
}

static uint32_t index_mask_for(size_t count, size_t capacity) {
    uint32_t widest = mask_covering(2 * capacity);
    uint32_t mask = count < FIRST_INDEX_MASK / 4    ? FIRST_INDEX_MASK
                    : count < SECOND_INDEX_MASK / 4 ? SECOND_INDEX_MASK
                    : count < THIRD_INDEX_MASK / 4  ? THIRD_INDEX_MASK
                                                    : widest;
    return mask < widest ? mask : widest;
}

static size_t slots_size(const struct table *table) {
    return ((size_t)table->capacity + 1) * sizeof *table->slots;
}

static size_t index_size(const struct table *table) {
    return ((size_t)mask_covering(2 * (size_t)table->capacity) + 1) * sizeof *table->index;
}

bool table_init(struct table *table, size_t capacity, uint64_t secret) {
    *table = (struct table){
        .index_mask = index_mask_for(0, capacity),
        .slot_mask = mask_covering(capacity),
        .capacity = capacity,
        .end = 1,
        .secret = secret,
    };
    table->slots = reserve(slots_size(table));
    table->index = reserve(index_size(table));
    return names_init(&table->names, capacity) && table->slots && table->index;
}

void table_destroy(struct table *table) {
    names_destroy(&table->names);
    unreserve(table->index, index_size(table));
    unreserve(table->slots, slots_size(table));
}

static size_t kept_size(size_t size) {
    return size < WEIR_NAME_MAX ? size : WEIR_NAME_MAX;
}

/* Names are never compared: among a million, two share a keyed 64-bit hash once in 10^7 runs. */
__attribute__((flatten)) uint64_t table_hash(const struct table *table, const char *name,
                                             size_t size) {
    uint64_t hash = XXH3_64bits_withSeed(name, kept_size(size), table->secret);
    return hash ? hash : 1;
}

static uint32_t tag_of(const struct table *table, uint64_t hash) {
    return (uint32_t)(hash >> 32) & ~table->slot_mask;
}

static struct source *source_of(const struct table *table, uint32_t entry) {
    return &table->slots[entry & table->slot_mask];
}

static uint32_t after(const struct table *table, uint32_t position) {
    return (position + 1) & table->index_mask;
}

/* The position of the entry for `hash`, or of the gap where it belongs. */
static uint32_t locate(const struct table *table, uint64_t hash) {
    uint32_t tag = tag_of(table, hash);
    for (uint32_t at = hash & table->index_mask;; at = after(table, at)) {
        uint32_t entry = table->index[at];
        if (!entry || ((entry & ~table->slot_mask) == tag && source_of(table, entry)->hash == hash))
            return at;
    }
}

void table_prefetch_index(const struct table *table, uint64_t hash) {
    __builtin_prefetch(&table->index[hash & table->index_mask]);
}

const struct source *table_prefetch_source(const struct table *table, uint64_t hash) {
    uint32_t at = hash & table->index_mask;
    while (table->index[at] && (table->index[at] & ~table->slot_mask) != tag_of(table, hash))
        at = after(table, at);
    const char *source = (const char *)source_of(table, table->index[at]);
    __builtin_prefetch(source, 1);
    __builtin_prefetch(source + sizeof(struct source) / 2, 1);
    __builtin_prefetch(source + sizeof(struct source) - 1, 1);
    return (const struct source *)source;
}

/* Closing the gap reads the hash of each source that follows in the index. */
void table_prefetch_removal(const struct table *table, uint64_t hash) {
    for (uint32_t at = hash & table->index_mask; table->index[at]; at = after(table, at))
        __builtin_prefetch(source_of(table, table->index[at]));
}

inline struct source *table_find(const struct table *table, uint64_t hash) {
    uint32_t entry = table->index[locate(table, hash)];
    return entry ? source_of(table, entry) : NULL;
}

static void widen_index(struct table *table) {
    uint32_t mask = index_mask_for(table->count, table->capacity);
    if (mask <= table->index_mask)
        return;
    memset(table->index, 0, (table->index_mask + 1) * sizeof *table->index);
    table->index_mask = mask;
    for (uint32_t slot = 1; slot < table->end; slot++) {
        uint64_t hash = table->slots[slot].hash;
        if (hash)
            table->index[locate(table, hash)] = tag_of(table, hash) | slot;
    }
}

struct source *table_add(struct table *table, uint64_t hash, const char *name, size_t size) {
    if (table->count == table->capacity)
        return NULL;
    uint32_t handle = names_add(&table->names, name, kept_size(size));
    if (!handle)
        return NULL;
    widen_index(table);
    uint32_t slot = table->free_slot;
    if (slot)
        table->free_slot = table->slots[slot].name;
    else
        slot = table->end++;
    table->index[locate(table, hash)] = tag_of(table, hash) | slot;
    table->slots[slot] = (struct source){.hash = hash, .name = handle};
    table->count++;
    return &table->slots[slot];
}

/* Moves later entries back over the gap, so that lookups need no tombstones. */
static void close_gap(struct table *table, uint32_t gap) {
    for (uint32_t at = after(table, gap); table->index[at]; at = after(table, at)) {
        uint32_t home = source_of(table, table->index[at])->hash & table->index_mask;
        if (((at - home) & table->index_mask) >= ((at - gap) & table->index_mask)) {
            table->index[gap] = table->index[at];
            gap = at;
        }
    }
    table->index[gap] = 0;
}

void table_remove(struct table *table, struct source *source) {
    close_gap(table, locate(table, source->hash));
    names_remove(&table->names, source->name);
    *source = (struct source){.name = table->free_slot};
    table->free_slot = source - table->slots;
    table->count--;
}

struct source *table_next(const struct table *table, size_t *cursor) {
    while (*cursor < table->end) {
        struct source *source = &table->slots[(*cursor)++];
        if (source->hash)
            return source;
    }
    return NULL;
}
