#include "engine/routine.h"

/* A flood passes as calm traffic while it spends the burst, so what first appeared this shortly
 * before the storm is part of the flood. */
enum { ONSET_SECONDS = 3 };

static struct routine_entry *set_of(struct routine *routine, uint64_t key) {
    return &routine->entries[key % ROUTINE_SETS * ROUTINE_WAYS];
}

static uint16_t tag_of(uint64_t key) {
    uint16_t tag = key >> 48;
    return tag ? tag : 1;
}

static uint16_t second_of(weir_time time) {
    return (uint16_t)(time / WEIR_SECOND);
}

static size_t way_of(const struct routine_entry *set, uint16_t tag) {
    size_t way = 0;
    while (way < ROUTINE_WAYS && set[way].tag != tag)
        way++;
    return way;
}

void routine_prefetch(const struct routine *routine, uint64_t key) {
    __builtin_prefetch(&routine->entries[key % ROUTINE_SETS * ROUTINE_WAYS]);
}

void routine_note(struct routine *routine, uint64_t key, weir_time now) {
    struct routine_entry *set = set_of(routine, key);
    size_t way = way_of(set, tag_of(key));
    if (way == ROUTINE_WAYS) {
        way = way_of(set, 0);
        set[way < ROUTINE_WAYS ? way : ROUTINE_WAYS - 1] =
            (struct routine_entry){tag_of(key), second_of(now)};
    } else if (way > 0) {
        struct routine_entry found = set[way];
        set[way] = set[way - 1];
        set[way - 1] = found;
    }
}

bool routine_predates(struct routine *routine, uint64_t key, weir_time storm_start) {
    struct routine_entry *set = set_of(routine, key);
    size_t way = way_of(set, tag_of(key));
    if (way == ROUTINE_WAYS)
        return false;
    if ((uint16_t)(second_of(storm_start) - set[way].since) > ONSET_SECONDS)
        return true;
    set[way].tag = 0; /* or the next storm would take it for routine */
    return false;
}

void routine_restore(struct routine *routine, size_t place, uint16_t tag, weir_time now) {
    if (place < ROUTINE_ENTRIES)
        routine->entries[place] = (struct routine_entry){tag, second_of(now) - ONSET_SECONDS - 1};
}
