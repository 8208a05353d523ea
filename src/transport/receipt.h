/* How an input learns that it may acknowledge what it has delivered. */
#pragma once

#include "base/clock.h"

/* Covers all that was delivered between two readings of clock_monotonic: one just before the first
 * delivery, and one just after the last. */
struct receipt {
    weir_time begun;
    weir_time ended;
};

/* From best to worst. */
enum custody {
    CUSTODY_SAFE,    /* every event, rejected ones too, is delivered or synced to disk */
    CUSTODY_QUEUED,  /* some wait in a pipeline without a spool, and are safe once delivered */
    CUSTODY_PENDING, /* some are not on disk yet */
    CUSTODY_LOST,    /* the disk failed, and some may be gone: this receipt will never be safe */
};

/* When to ask about a receipt again: soon at first, and seldom once it has taken long. */
static inline weir_time receipt_check_interval(struct receipt receipt) {
    weir_time interval = (clock_monotonic() - receipt.ended) / 4;
    if (interval < MILLISECOND / 8)
        return MILLISECOND / 8;
    return interval < 20 * MILLISECOND ? interval : 20 * MILLISECOND;
}
