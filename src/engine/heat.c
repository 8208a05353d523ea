#include "engine/heat.h"

#include "engine/arithmetic.h"

static float *cooled(struct heat_entry *entry, uint32_t now_ms) {
    const uint32_t disorder_ms = 2000; /* by which records may be out of order */
    if (entry->stamp_ms - now_ms > disorder_ms) {
        entry->count *= decay((float)(now_ms - entry->stamp_ms) * (1e-3F / HEAT_SECONDS));
        entry->stamp_ms = now_ms;
    }
    return &entry->count;
}

float *heat_of(struct heat *heat, uint64_t key, weir_time now) {
    struct heat_entry *set = heat->sets[key % HEAT_SETS];
    uint32_t tag = key >> 32;
    uint32_t now_ms = (uint32_t)(now / (WEIR_SECOND / 1000));
    for (size_t way = 0; way < HEAT_WAYS; way++)
        if (set[way].tag == tag)
            return cooled(&set[way], now_ms);

    struct heat_entry *coldest = set;
    for (size_t way = 0; way < HEAT_WAYS; way++)
        if (*cooled(&set[way], now_ms) < coldest->count)
            coldest = &set[way];
    *coldest = (struct heat_entry){tag, now_ms, 0};
    return &coldest->count;
}
