#include "gate/leases.h"

#include "base/aligned.h"
#include "engine/arithmetic.h"
#include "gate/flood_leases.h"
#include "scan/vector.h"

enum { SLOTS = 16384, MOST_REFUSING = 16, LOOKED_AHEAD = 16 };

/* A source's part in this term. It has one of a pair of slots. */
struct slot {
    uint64_t source; /* its hash; 0 in a free slot */
    uint32_t left;   /* events that it may still admit */
    uint16_t policy;
    uint8_t standing;
    uint8_t refusal; /* its place among those */
};

enum {
    SLOT_WAITING, /* it has no lease, and may get one */
    SLOT_BARRED,  /* it was denied one, and is not tried again in this term */
    SLOT_ADMITTING,
    SLOT_REFUSING,
    SLOT_FLOODING,
};

/* Under a quota that is spent. */
struct refusal {
    struct lease lease;
    uint32_t used;
    weir_time granted;
    uint32_t to_ask[4]; /* in this batch, for each worth, since a quota keeps room for the better */
};

struct leases {
    struct slot slots[SLOTS]; /* first, so that a pair is in one cache line */
    struct gate *gate;
    pthread_mutex_t lock; /* see leases_apply */
    weir_time term_end;
    uint32_t draws; /* one for each event */
    struct flood_leases *floods;
    size_t refusal_count;
    struct refusal refusals[MOST_REFUSING];
    size_t covered; /* in this batch */
    size_t studied_count;
    struct event *studied[BATCH_EVENTS];
    size_t taken_count;
    uint16_t taken[SLOTS];
    struct lease admitting[SLOTS];
};

static struct slot *pair_of(struct leases *leases, uint64_t source) {
    return &leases->slots[source % (SLOTS / 2) * 2];
}

static struct slot *slot_near(struct leases *leases, uint64_t source) {
    struct slot *pair = pair_of(leases, source);
    return pair + (pair[1].source == source);
}

/* NULL if both are other sources'. */
static struct slot *claim_slot(struct leases *leases, uint64_t source) {
    struct slot *slot = slot_near(leases, source);
    if (slot->source == source)
        return slot;
    slot += slot->source != 0;
    if (slot->source)
        return NULL;
    leases->taken[leases->taken_count++] = slot - leases->slots;
    slot->source = source;
    return slot;
}

/* ---- With the gate's lock ---- */

static void settle_admitted(struct leases *leases, struct slot *slot) {
    const struct lease *lease = &leases->admitting[slot - leases->slots];
    if (slot->standing == SLOT_ADMITTING)
        lease_settle(leases->gate->engine, lease, lease->granted - slot->left);
}

static void grant(struct leases *leases, struct slot *slot, weir_time now) {
    struct lease lease = {.source = slot->source};
    *slot = (struct slot){lease.source, .standing = SLOT_BARRED};
    if (!lease_grant(leases->gate->engine, &lease))
        return;
    if (lease.verdict.reason == WEIR_ALLOWED) {
        *slot = (struct slot){lease.source, lease.granted, lease.verdict.policy,
                              .standing = SLOT_ADMITTING};
        leases->admitting[slot - leases->slots] = lease;
    } else if (leases->refusal_count < MOST_REFUSING) {
        slot->standing = SLOT_REFUSING;
        slot->refusal = leases->refusal_count;
        leases->refusals[leases->refusal_count++] = (struct refusal){lease, .granted = now};
    }
}

static void settle_refusals(struct leases *leases) {
    for (size_t i = 0; i < leases->refusal_count; i++) {
        const struct refusal *refusal = &leases->refusals[i];
        lease_settle(leases->gate->engine, &refusal->lease, refusal->used);
        slot_near(leases, refusal->lease.source)->standing = SLOT_WAITING;
    }
    leases->refusal_count = 0;
}

static void end_term(struct leases *leases) {
    settle_refusals(leases);
    for (size_t i = 0; i < leases->taken_count; i++) {
        struct slot *slot = &leases->slots[leases->taken[i]];
        settle_admitted(leases, slot);
        *slot = (struct slot){0};
    }
    leases->taken_count = 0;
}

/* A source whose quota has just had room is tried when that is spent. */
static void grant_to_calm(struct leases *leases, const struct docket *docket) {
    const struct weir_policy *policies = leases->gate->settings->engine.policies;
    for (size_t i = 0; i < docket->count; i++) {
        struct weir_verdict verdict = docket->verdicts[i];
        if (verdict.need != WEIR_NEEDS_LITTLE || verdict.reason == WEIR_MUTED ||
            (policies[verdict.policy].quota.rate > 0 && verdict.limiter != WEIR_HARD_LIMITER))
            continue;
        struct slot *slot = claim_slot(leases, docket->inquiry->questions[i].source_hash);
        if (!slot || slot->left ||
            (slot->standing != SLOT_WAITING && slot->standing != SLOT_ADMITTING))
            continue;
        settle_admitted(leases, slot);
        grant(leases, slot, docket->batch->arrival.monotonic);
    }
}

static void note_flood(uint64_t source, void *data) {
    struct slot *slot = claim_slot(data, source);
    if (slot && slot->standing != SLOT_FLOODING) {
        settle_admitted(data, slot);
        *slot = (struct slot){source, .standing = SLOT_FLOODING};
    }
}

void leases_renew(struct leases *leases, const struct docket *docket) {
    leases->gate->leased += leases->covered;
    for (size_t i = 0; i < leases->studied_count; i++) {
        struct weir_event question = question_of(leases->studied[i]);
        lease_study(
            leases->gate->engine, &question,
            &(struct inquiry){leases->gate->settings, &leases->studied[i], &question, NULL});
    }
    settle_refusals(leases);
    if (docket->batch->arrival.monotonic >= leases->term_end) {
        end_term(leases);
        leases->term_end = docket->batch->arrival.monotonic + LEASE_TERM;
    }
    flood_leases_renew(leases->floods, docket, note_flood, leases);
    grant_to_calm(leases, docket);
}

void leases_settle_all(struct gate *gate) {
    for (GSList *link = gate->leases; link; link = link->next) {
        struct leases *leases = link->data;
        pthread_mutex_lock(&leases->lock);
        end_term(leases);
        pthread_mutex_unlock(&leases->lock);
    }
}

static void recall(uint64_t source, void *gate) {
    for (GSList *link = ((struct gate *)gate)->leases; link; link = link->next) {
        struct leases *leases = link->data;
        pthread_mutex_lock(&leases->lock);
        struct slot *slot = slot_near(leases, source);
        if (slot->source == source && slot->standing == SLOT_ADMITTING) {
            settle_admitted(leases, slot);
            *slot = (struct slot){source, .standing = SLOT_BARRED};
        }
        pthread_mutex_unlock(&leases->lock);
    }
}

/* ---- Without it ---- */

struct leases *leases_new(struct gate *gate) {
    struct leases *leases = aligned_new0(sizeof *leases);
    leases->gate = gate;
    leases->floods = flood_leases_new(gate);
    pthread_mutex_init(&leases->lock, NULL);
    leases_recall_by(gate_lock(gate), recall, gate);
    gate->leases = g_slist_prepend(gate->leases, leases);
    gate_unlock(gate);
    return leases;
}

void leases_free(struct leases *leases) {
    gate_lock(leases->gate);
    end_term(leases);
    leases->gate->leases = g_slist_remove(leases->gate->leases, leases);
    gate_unlock(leases->gate);
    flood_leases_free(leases->floods);
    pthread_mutex_destroy(&leases->lock);
    aligned_free(leases);
}

static void begin_refusing(struct refusal *refusal, weir_time now) {
    uint32_t count = events_to_ask(refusal->lease.quota_rate, now - refusal->granted);
    for (size_t i = 0; i < G_N_ELEMENTS(refusal->to_ask); i++)
        refusal->to_ask[i] = count;
}

static inline bool refuse(struct refusal *refusal, const struct gate_settings *settings,
                          struct event *event) {
    uint32_t *to_ask = &refusal->to_ask[event->severity + 2 * event->is_debug];
    if (G_UNLIKELY(*to_ask || refusal->used == refusal->lease.granted)) {
        *to_ask -= *to_ask > 0;
        return false;
    }
    refusal->used++;
    verdict_apply(settings, refusal->lease.verdict, event);
    return true;
}

/* Returns whether a calm source's lease has given the event its verdict. */
static inline bool cover(struct leases *leases, struct slot *slot, struct event *event) {
    const struct gate_settings *settings = leases->gate->settings;
    if (slot->left) {
        slot->left--;
        event->policy = settings->policy_names[slot->policy];
        return true;
    }
    return slot->standing == SLOT_REFUSING &&
           refuse(&leases->refusals[slot->refusal], settings, event);
}

HOT_LOOP static size_t cover_all(struct leases *leases, const struct docket *docket,
                                 uint16_t *restrict others) {
    const uint64_t *hashes = docket->hashes;
    const uint16_t *kept = docket->kept;
    struct event *event = docket->batch->events;
    uint32_t draw = leases->draws;
    size_t count = 0;
    for (size_t i = 0, end = docket->batch->count; i < end; i++, event++, draw += DRAW_STEP) {
        __builtin_prefetch(pair_of(leases, hashes[MIN(i + LOOKED_AHEAD, end - 1)]));
        struct slot *slot = slot_near(leases, hashes[i]);
        if (G_LIKELY(slot->source == hashes[i] && may_be_leased(event) && i != *kept)) {
            if (G_LIKELY(cover(leases, slot, event))) {
                if (G_UNLIKELY(draw <= UINT32_MAX / LEASED_FOR_EACH_STUDIED))
                    leases->studied[leases->studied_count++] = event;
                continue;
            }
            if (slot->standing == SLOT_FLOODING &&
                flood_leases_cover(leases->floods, slot->source, event))
                continue;
        }
        kept += i == *kept;
        others[count++] = i;
    }
    return count;
}

static size_t cover_while_in_term(struct leases *leases, const struct docket *docket,
                                  uint16_t *others) {
    weir_time now = docket->batch->arrival.monotonic;
    if (now >= leases->term_end || !leases->taken_count || !docket->kept) {
        for (size_t i = 0; i < docket->batch->count; i++)
            others[i] = i;
        return docket->batch->count;
    }
    for (size_t i = 0; i < leases->refusal_count; i++)
        begin_refusing(&leases->refusals[i], now);
    flood_leases_begin(leases->floods, now);
    return cover_all(leases, docket, others);
}

/* Other threads settle the slots with both locks, the gate's first. So a reader needs only one of
 * the two, and never waits for the gate's while it has its own. */
size_t leases_apply(struct leases *leases, const struct docket *docket, uint16_t *others) {
    leases->studied_count = 0;
    pthread_mutex_lock(&leases->lock);
    size_t count = cover_while_in_term(leases, docket, others);
    pthread_mutex_unlock(&leases->lock);
    leases->draws += DRAW_STEP * (uint32_t)docket->batch->count;
    leases->covered = docket->batch->count - count;
    events_find_kinds((const struct event *const *)leases->studied, leases->studied_count);
    return count;
}

void leases_end_batch(struct leases *leases) {
    flood_leases_end_batch(leases->floods);
}
