/* A batch on its way to its verdicts, as a reader and its leases share it. */
#pragma once

#include "engine/leases.h"
#include "gate/state.h"

struct docket {
    struct batch *batch;
    const uint64_t *hashes; /* of each event's source */
    /* The places of events that must be asked about, in order, and then UINT16_MAX. NULL for all.
     */
    const uint16_t *kept;
    /* Those that were asked about. */
    struct inquiry *inquiry;
    const struct weir_verdict *verdicts;
    size_t count;
};

static inline bool may_be_leased(const struct event *event) {
    return !((event->flags & (EVENT_PROTECTED | EVENT_OPAQUE | EVENT_CONTROL)) | event->standing |
             (event->reason ^ WEIR_ALLOWED) | (event->severity & ~WEIR_MINOR) | event->alarm) &&
           event->payload.size <= LARGEST_LEASED;
}

/* The most that a bucket can admit which was empty that long ago. */
static inline uint32_t events_to_ask(float rate, weir_time elapsed) {
    return 1 + (uint32_t)MIN(rate * in_seconds(MAX(elapsed, 0)) + 1, BATCH_EVENTS);
}

static inline enum weir_reason if_enforced(const struct gate_settings *settings,
                                           struct weir_verdict verdict) {
    if (!settings->defers || verdict.limiter == WEIR_NO_LIMITER)
        return verdict.reason;
    return verdict.limiter == WEIR_HARD_LIMITER ? WEIR_LIMIT_DEFERRED : WEIR_STORM_DEFERRED;
}

static inline void verdict_apply(const struct gate_settings *settings, struct weir_verdict verdict,
                                 struct event *event) {
    bool spared = settings->shadow && weir_reason_disposition(verdict.reason) == WEIR_REJECTED;
    event->reason = spared ? WEIR_ALLOWED : verdict.reason;
    event->shadow_reason = spared ? if_enforced(settings, verdict) : WEIR_ALLOWED;
    event->lane = verdict.lane;
    event->policy = settings->policy_names[verdict.policy];
}
