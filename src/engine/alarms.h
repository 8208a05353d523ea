/* Raises that were forwarded and not yet cleared, in a fixed table. */
#pragma once

#include <weir.h>

enum { ALARM_SETS = 1 << 15, ALARM_WAYS = 16, ALARM_ENTRIES = ALARM_SETS * ALARM_WAYS };

#define DOUBT_AFTER_START (3600 * WEIR_SECOND)

struct alarms {
    size_t open;
    /* While raises may have been forwarded that the table lacks, some unmatched clears pass. */
    weir_time doubt_until;
    weir_time doubt_refilled;
    float doubt_allowance;
    uint64_t entries[ALARM_ENTRIES];
};

/* Call when there may be open alarms from before the engine's time. */
void alarms_doubt(struct alarms *alarms, weir_time now);

/* Whether this clear must pass, since its raise was forwarded or may have been. */
bool alarms_expect_clear(struct alarms *alarms, uint64_t key, bool may_doubt, weir_time now);

/* Records a forwarded raise or clear. Returns the lane that keeps it behind the alarm's earlier
 * events: `lane`, or a slower one. */
enum weir_lane alarms_forwarded(struct alarms *alarms, uint64_t key, bool is_clear,
                                enum weir_lane lane, weir_time now);

void alarms_restore(struct alarms *alarms, size_t place, uint64_t entry);
