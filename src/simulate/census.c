#include "simulate/census.h"

#include "base/hash.h"

enum { FIRST_PLACES = 1024 };

struct __attribute__((packed)) place {
    uint64_t key; /* 0 if it is free */
    uint32_t number;
};

struct census {
    struct place *places;
    size_t mask;
    size_t count;
    size_t most;
    uint64_t secret;
};

struct census *census_new(size_t most_sources) {
    struct census *census = g_new(struct census, 1);
    *census = (struct census){g_new0(struct place, FIRST_PLACES), FIRST_PLACES - 1,
                              .most = most_sources, .secret = hash_new_secret()};
    return census;
}

void census_free(struct census *census) {
    g_free(census->places);
    g_free(census);
}

void census_expect(const struct census *census, const struct event *events, size_t count,
                   uint64_t *keys) {
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = hash_text(events[i].source, census->secret);
        keys[i] = MAX(hash, 1);
        __builtin_prefetch(&census->places[keys[i] & census->mask]);
    }
}

/* The key's place, or the free one where it belongs. */
static struct place *locate(const struct census *census, uint64_t key) {
    size_t at = key & census->mask;
    while (census->places[at].key && census->places[at].key != key)
        at = (at + 1) & census->mask;
    return &census->places[at];
}

static void grow(struct census *census) {
    g_autofree struct place *old = census->places;
    size_t size = census->mask + 1;
    census->places = g_new0(struct place, 2 * size);
    census->mask = 2 * size - 1;
    for (size_t i = 0; i < size; i++)
        if (old[i].key)
            *locate(census, old[i].key) = old[i];
}

ptrdiff_t census_find(const struct census *census, uint64_t key) {
    const struct place *place = locate(census, key);
    return place->key ? (ptrdiff_t)place->number : CENSUS_ABSENT;
}

ptrdiff_t census_add(struct census *census, uint64_t key) {
    ptrdiff_t number = census_find(census, key);
    if (number != CENSUS_ABSENT || census->count == census->most)
        return number;
    if (census->count > census->mask / 4 * 3)
        grow(census);
    *locate(census, key) = (struct place){key, census->count};
    return (ptrdiff_t)census->count++;
}

size_t census_count(const struct census *census) {
    return census->count;
}
