#include "gate/passes.h"

#include "engine/arithmetic.h"
#include "gate/flood_passes.h"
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
    SLOT_WAITING, /* it has no pass, and may get one */
    SLOT_BARRED,  /* it was denied one, and is not tried again in this term */
    SLOT_ADMITTING,
    SLOT_REFUSING,
    SLOT_FLOODING,
};

/* Under a quota that is spent. */
struct refusal {
    struct pass pass;
    uint32_t used;
    weir_time granted;
    uint32_t to_ask[4]; /* in this batch, for each worth, since a quota keeps room for the better */
};

struct passes {
    struct slot slots[SLOTS]; /* first, so that a pair is in one cache line */
    struct gate *gate;
    pthread_mutex_t lock; /* its reader has it until a batch is judged; others only try it */
    weir_time term_end;
    uint32_t draws; /* one for each event */
    uint32_t last_count;
    struct flood_passes *floods;
    size_t refusal_count;
    struct refusal refusals[MOST_REFUSING];
    size_t covered; /* in this batch */
    size_t studied_count;
    struct event *studied[BATCH_EVENTS];
    size_t taken_count;
    uint16_t taken[SLOTS];
    struct pass admitting[SLOTS];
};

static struct slot *pair_of(struct passes *passes, uint64_t source) {
    return &passes->slots[source % (SLOTS / 2) * 2];
}

static struct slot *slot_near(struct passes *passes, uint64_t source) {
    struct slot *pair = pair_of(passes, source);
    return pair + (pair[1].source == source);
}

/* NULL if both are other sources'. */
static struct slot *claim_slot(struct passes *passes, uint64_t source) {
    struct slot *slot = slot_near(passes, source);
    if (slot->source == source)
        return slot;
    slot += slot->source != 0;
    if (slot->source)
        return NULL;
    passes->taken[passes->taken_count++] = slot - passes->slots;
    slot->source = source;
    return slot;
}

/* ---- With the gate's lock ---- */

static void settle_admitted(struct passes *passes, struct slot *slot) {
    const struct pass *pass = &passes->admitting[slot - passes->slots];
    if (slot->standing == SLOT_ADMITTING)
        pass_settle(passes->gate->engine, pass, pass->granted - slot->left);
}

static void grant(struct passes *passes, struct slot *slot, weir_time now) {
    struct pass pass = {.source = slot->source};
    *slot = (struct slot){pass.source, .standing = SLOT_BARRED};
    if (!pass_grant(passes->gate->engine, &pass))
        return;
    if (pass.verdict.reason == WEIR_ALLOWED) {
        *slot = (struct slot){pass.source, pass.granted, pass.verdict.policy,
                              .standing = SLOT_ADMITTING};
        passes->admitting[slot - passes->slots] = pass;
    } else if (passes->refusal_count < MOST_REFUSING) {
        slot->standing = SLOT_REFUSING;
        slot->refusal = passes->refusal_count;
        passes->refusals[passes->refusal_count++] = (struct refusal){pass, .granted = now};
    }
}

static void settle_refusals(struct passes *passes) {
    for (size_t i = 0; i < passes->refusal_count; i++) {
        const struct refusal *refusal = &passes->refusals[i];
        pass_settle(passes->gate->engine, &refusal->pass, refusal->used);
        slot_near(passes, refusal->pass.source)->standing = SLOT_WAITING;
    }
    passes->refusal_count = 0;
}

static void end_term(struct passes *passes) {
    settle_refusals(passes);
    for (size_t i = 0; i < passes->taken_count; i++) {
        struct slot *slot = &passes->slots[passes->taken[i]];
        settle_admitted(passes, slot);
        *slot = (struct slot){0};
    }
    passes->taken_count = 0;
}

/* A source whose quota has just had room is tried when that is spent. */
static void grant_to_calm(struct passes *passes, const struct docket *docket) {
    const struct weir_policy *policies = passes->gate->settings->engine.policies;
    for (size_t i = 0; i < docket->count; i++) {
        struct weir_verdict verdict = docket->verdicts[i];
        if (verdict.need != WEIR_NEEDS_LITTLE ||
            (policies[verdict.policy].quota.rate > 0 && verdict.limiter != WEIR_HARD_LIMITER))
            continue;
        struct slot *slot = claim_slot(passes, docket->inquiry->questions[i].source_hash);
        if (!slot || slot->left ||
            (slot->standing != SLOT_WAITING && slot->standing != SLOT_ADMITTING))
            continue;
        settle_admitted(passes, slot);
        grant(passes, slot, docket->batch->arrival.monotonic);
    }
}

static void note_flood(uint64_t source, void *data) {
    struct slot *slot = claim_slot(data, source);
    if (slot && slot->standing != SLOT_FLOODING) {
        settle_admitted(data, slot);
        *slot = (struct slot){source, .standing = SLOT_FLOODING};
    }
}

void passes_renew(struct passes *passes, const struct docket *docket) {
    passes->gate->passed += passes->covered;
    for (size_t i = 0; i < passes->studied_count; i++) {
        struct weir_event question = question_of(passes->studied[i]);
        pass_study(passes->gate->engine, &question,
                   &(struct inquiry){passes->gate->settings, &passes->studied[i], &question, NULL});
    }
    settle_refusals(passes);
    if (docket->batch->arrival.monotonic >= passes->term_end) {
        end_term(passes);
        passes->term_end = docket->batch->arrival.monotonic + PASS_TERM;
    }
    flood_passes_renew(passes->floods, docket, note_flood, passes);
    grant_to_calm(passes, docket);
    pthread_mutex_unlock(&passes->lock);
}

void passes_settle_idle(struct gate *gate) {
    for (GSList *link = gate->passes; link; link = link->next) {
        struct passes *passes = link->data;
        if (pthread_mutex_trylock(&passes->lock) != 0)
            continue;
        end_term(passes);
        pthread_mutex_unlock(&passes->lock);
    }
}

/* ---- Without it ---- */

struct passes *passes_new(struct gate *gate) {
    struct passes *passes = g_aligned_alloc0(1, sizeof *passes, CACHE_LINE);
    passes->gate = gate;
    passes->floods = flood_passes_new(gate);
    pthread_mutex_init(&passes->lock, NULL);
    gate_lock(gate);
    gate->passes = g_slist_prepend(gate->passes, passes);
    gate_unlock(gate);
    return passes;
}

void passes_free(struct passes *passes) {
    gate_lock(passes->gate);
    end_term(passes);
    passes->gate->passes = g_slist_remove(passes->gate->passes, passes);
    gate_unlock(passes->gate);
    flood_passes_free(passes->floods);
    pthread_mutex_destroy(&passes->lock);
    g_aligned_free(passes);
}

static void begin_refusing(struct refusal *refusal, weir_time now) {
    uint32_t count = events_to_ask(refusal->pass.quota_rate, now - refusal->granted);
    for (size_t i = 0; i < G_N_ELEMENTS(refusal->to_ask); i++)
        refusal->to_ask[i] = count;
}

static inline bool refuse(struct refusal *refusal, const struct gate_settings *settings,
                          struct event *event) {
    uint32_t *to_ask = &refusal->to_ask[event->severity + 2 * event->is_debug];
    if (G_UNLIKELY(*to_ask || refusal->used == refusal->pass.granted)) {
        *to_ask -= *to_ask > 0;
        return false;
    }
    refusal->used++;
    verdict_apply(settings, refusal->pass.verdict, event);
    return true;
}

/* Returns whether a calm source's pass has given the event its verdict. */
static inline bool cover(struct passes *passes, struct slot *slot, struct event *event) {
    const struct gate_settings *settings = passes->gate->settings;
    if (slot->left) {
        slot->left--;
        event->policy = settings->policy_names[slot->policy];
        return true;
    }
    return slot->standing == SLOT_REFUSING &&
           refuse(&passes->refusals[slot->refusal], settings, event);
}

HOT_LOOP static size_t cover_all(struct passes *passes, const struct docket *docket,
                                 uint16_t *restrict others) {
    const uint64_t *hashes = docket->hashes;
    const uint16_t *kept = docket->kept;
    struct event *event = docket->batch->events;
    uint32_t draw = passes->draws;
    size_t count = 0;
    for (size_t i = 0, end = docket->batch->count; i < end; i++, event++, draw += DRAW_STEP) {
        __builtin_prefetch(pair_of(passes, hashes[MIN(i + LOOKED_AHEAD, end - 1)]));
        struct slot *slot = slot_near(passes, hashes[i]);
        if (G_LIKELY(slot->source == hashes[i] && may_be_passed(event) && i != *kept)) {
            if (G_LIKELY(cover(passes, slot, event))) {
                if (G_UNLIKELY(draw <= UINT32_MAX / PASSED_FOR_EACH_STUDIED))
                    passes->studied[passes->studied_count++] = event;
                continue;
            }
            if (slot->standing == SLOT_FLOODING &&
                flood_passes_cover(passes->floods, slot->source, event))
                continue;
        }
        kept += i == *kept;
        others[count++] = i;
    }
    return count;
}

size_t passes_apply(struct passes *passes, const struct docket *docket, uint16_t *others) {
    weir_time now = docket->batch->arrival.monotonic;
    pthread_mutex_lock(&passes->lock);
    passes->draws += DRAW_STEP * passes->last_count;
    passes->last_count = docket->batch->count;
    passes->covered = passes->studied_count = 0;
    if (now >= passes->term_end || !passes->taken_count || !docket->kept) {
        for (size_t i = 0; i < docket->batch->count; i++)
            others[i] = i;
        return docket->batch->count;
    }
    for (size_t i = 0; i < passes->refusal_count; i++)
        begin_refusing(&passes->refusals[i], now);
    flood_passes_begin(passes->floods, now);
    size_t count = cover_all(passes, docket, others);
    passes->covered = docket->batch->count - count;
    events_find_kinds((const struct event *const *)passes->studied, passes->studied_count);
    return count;
}

void passes_end_batch(struct passes *passes) {
    flood_passes_end_batch(passes->floods);
}
