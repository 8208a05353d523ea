#include "engine/alarms.h"

#include "engine/arithmetic.h"

/* An entry is 48 bits of the key, the slowest lane used, and a count of raises. Raises are
 * counted because several faults share one key when events do not name their instance. Entries
 * are saved as they are, so this layout is part of the stored format. */
enum { RAISES_MASK = 0x3fff, LANE_SHIFT = 14, LANE_MASK = 3, TAG_SHIFT = 16 };

static const float DOUBT_BURST = 250;
static const float DOUBT_RATE = 1;
static const weir_time DOUBT_AFTER_OVERFLOW = 86400 * WEIR_SECOND;

static unsigned raises_of(uint64_t entry) {
    return entry & RAISES_MASK;
}

static uint64_t tag_of(uint64_t key) {
    return key >> TAG_SHIFT | 1;
}

static uint64_t *set_of(struct alarms *alarms, uint64_t key) {
    return &alarms->entries[key % ALARM_SETS * ALARM_WAYS];
}

static uint64_t *find(struct alarms *alarms, uint64_t key) {
    uint64_t *set = set_of(alarms, key);
    for (size_t way = 0; way < ALARM_WAYS && set[way]; way++)
        if (set[way] >> TAG_SHIFT == tag_of(key))
            return &set[way];
    return NULL;
}

/* A free way, else one whose alarm is closed, else NULL. */
static uint64_t *vacancy(struct alarms *alarms, uint64_t key) {
    uint64_t *set = set_of(alarms, key);
    uint64_t *closed = NULL;
    for (size_t way = 0; way < ALARM_WAYS; way++) {
        if (!set[way])
            return &set[way];
        if (!raises_of(set[way]))
            closed = &set[way];
    }
    return closed;
}

void alarms_doubt(struct alarms *alarms, weir_time now) {
    alarms->doubt_until = now + DOUBT_AFTER_START;
    alarms->doubt_refilled = now;
    alarms->doubt_allowance = DOUBT_BURST;
}

static bool take_doubt(struct alarms *alarms, weir_time now) {
    if (now >= alarms->doubt_until)
        return false;
    float refilled = alarms->doubt_allowance + DOUBT_RATE * seconds(now - alarms->doubt_refilled);
    alarms->doubt_allowance = larger(alarms->doubt_allowance, smaller(refilled, DOUBT_BURST));
    alarms->doubt_refilled = now;
    if (alarms->doubt_allowance < 1)
        return false;
    alarms->doubt_allowance--;
    return true;
}

bool alarms_expect_clear(struct alarms *alarms, uint64_t key, bool may_doubt, weir_time now) {
    const uint64_t *entry = find(alarms, key);
    return entry ? raises_of(*entry) > 0 : may_doubt && take_doubt(alarms, now);
}

enum weir_lane alarms_forwarded(struct alarms *alarms, uint64_t key, bool is_clear,
                                enum weir_lane lane, weir_time now) {
    uint64_t *entry = find(alarms, key);
    uint64_t before = entry ? *entry : 0;
    if (!entry)
        entry = vacancy(alarms, key);
    if (!entry && !is_clear) {
        alarms->doubt_until = now + DOUBT_AFTER_OVERFLOW;
        alarms->doubt_allowance++;
    }
    /* With no record of earlier events, only the slowest lane is sure not to overtake them. */
    if (!entry || (!before && is_clear))
        lane = WEIR_LANE_ORDINARY;
    if (!entry)
        return lane;

    unsigned earlier_lane = before >> LANE_SHIFT & LANE_MASK;
    if (earlier_lane > lane)
        lane = earlier_lane;
    unsigned raises = raises_of(before);
    raises = is_clear ? raises - (raises > 0) : raises + (raises < RAISES_MASK);
    alarms->open += (size_t)(raises > 0) - (raises_of(before) > 0);
    *entry = tag_of(key) << TAG_SHIFT | (uint64_t)lane << LANE_SHIFT | raises;
    return lane;
}

void alarms_restore(struct alarms *alarms, size_t place, uint64_t entry) {
    if (place >= ALARM_ENTRIES || (entry >> LANE_SHIFT & LANE_MASK) >= WEIR_LANES)
        return;
    alarms->entries[place] = entry;
    alarms->open += raises_of(entry) > 0;
}
