#include "simulate/census.h"

#include "base/hash.h"

enum { FIRST_PLACES = 1024, LOOKED_AHEAD = 16 };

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

static ptrdiff_t enter(struct census *census, uint64_t key) {
    if (census->count == census->most)
        return CENSUS_ABSENT;
    if (census->count > census->mask / 4 * 3)
        grow(census);
    *locate(census, key) = (struct place){key, census->count};
    return (ptrdiff_t)census->count++;
}

void census_take(struct census *census, const struct event *events, size_t count,
                 bool (*may_enter)(const struct event *event), ptrdiff_t *numbers) {
    uint64_t keys[LOOKED_AHEAD]; /* a ring */
    size_t hashed = 0;
    for (size_t i = 0; i < count; i++) {
        for (; hashed < count && hashed < i + LOOKED_AHEAD; hashed++) {
            uint64_t hash = hash_text(events[hashed].source, census->secret);
            uint64_t key = keys[hashed % LOOKED_AHEAD] = MAX(hash, 1);
            const struct place *home = &census->places[key & census->mask];
            __builtin_prefetch(home);
            __builtin_prefetch((const char *)home + 2 * sizeof *home);
        }
        uint64_t key = keys[i % LOOKED_AHEAD];
        const struct place *place = locate(census, key);
        if (place->key)
            numbers[i] = place->number;
        else
            numbers[i] = may_enter(&events[i]) ? enter(census, key) : CENSUS_ABSENT;
    }
}

size_t census_count(const struct census *census) {
    return census->count;
}
