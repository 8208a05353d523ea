#include "gate/flood_leases.h"

#include "gate/stencil.h"

enum { MOST_FLOODS = 8, LEAST_SHED_FOR_A_LEASE = 16 };

/* A stencil is given up if it fits less than this part of the lines that it was held to. */
enum { TRIES_TO_JUDGE = 256, TRIES_FOR_A_FIT = 32 };

/* Between tries to make one, which take some microseconds. */
static const weir_time PAUSE = WEIR_SECOND / 500;

struct flood {
    struct flood_lease lease;
    weir_time renewed;
    uint32_t to_ask; /* in this batch */
    uint32_t used;
    uint64_t bytes;
    uint32_t tries;
    uint32_t fits;
    bool is_over;
    struct text kind_name;
    char name_room[WEIR_NAME_MAX + 1 + TEXT_PADDING];
    struct stencil stencil;
};

struct flood_leases {
    struct gate *gate;
    weir_time next_grant;
    size_t turn;
    bool is_last_new; /* its stencil has no holes yet */
    size_t count;
    struct flood *all[MOST_FLOODS];
    struct flood *spare;
};

struct flood_leases *flood_leases_new(struct gate *gate) {
    struct flood_leases *floods = g_new0(struct flood_leases, 1);
    floods->gate = gate;
    return floods;
}

void flood_leases_free(struct flood_leases *floods) {
    for (size_t i = 0; i < floods->count; i++)
        g_free(floods->all[i]);
    g_free(floods->spare);
    g_free(floods);
}

void flood_leases_begin(struct flood_leases *floods, weir_time now) {
    for (size_t i = 0; i < floods->count; i++) {
        struct flood *flood = floods->all[i];
        flood->to_ask = now < flood->lease.until
                            ? events_to_ask(flood->lease.sample_rate, now - flood->renewed)
                            : BATCH_EVENTS;
    }
}

static inline bool may_be_like(const struct weir_event *like, const struct event *event) {
    return like->severity == event->severity && like->debug == event->is_debug &&
           (event->kind_finder || like->kind == event->kind);
}

static inline struct flood *flood_of(struct flood_leases *floods, uint64_t source,
                                     const struct event *event) {
    struct body body;
    fields_body(event, &body);
    for (size_t i = 0; i < floods->count; i++) {
        struct flood *flood = floods->all[i];
        if (flood->lease.like.source_hash != source || !may_be_like(&flood->lease.like, event))
            continue;
        flood->tries++;
        if (stencil_fits(&flood->stencil, &body))
            return flood;
    }
    return NULL;
}

inline bool flood_leases_cover(struct flood_leases *floods, uint64_t source, struct event *event) {
    struct flood *flood = flood_of(floods, source, event);
    if (!flood)
        return false;
    flood->fits++;
    if (G_UNLIKELY(flood->to_ask)) {
        flood->to_ask--;
        return false;
    }
    flood->used++;
    flood->bytes += event->payload.size;
    event->kind = flood->lease.like.kind;
    event->kind_name = flood->kind_name;
    event->kind_finder = NULL;
    verdict_apply(floods->gate->settings, flood->lease.verdict, event);
    return true;
}

static bool is_shed_flood(const struct docket *docket, size_t index) {
    struct weir_verdict verdict = docket->verdicts[index];
    return verdict.need == WEIR_NEEDS_FIELDS && verdict.limiter == WEIR_LEARNED_LIMITER;
}

/* One of the events that were asked about and shed, if there were many. Else the count. */
static size_t choose_model(struct flood_leases *floods, const struct docket *docket) {
    size_t shed = 0;
    for (size_t i = 0; i < docket->count; i++)
        shed += is_shed_flood(docket, i);
    if (shed < LEAST_SHED_FOR_A_LEASE)
        return docket->count;
    size_t chosen = 0;
    for (size_t skipped = (floods->turn += 7919) % shed;
         !is_shed_flood(docket, chosen) || skipped--;)
        chosen++;
    return chosen;
}

static void grant(struct flood_leases *floods, const struct docket *docket) {
    size_t index = choose_model(floods, docket);
    if (index == docket->count)
        return;
    const struct event *event = docket->inquiry->events[index];
    const struct weir_event *question = &docket->inquiry->questions[index];
    struct flood *flood = floods->spare = floods->spare ? floods->spare : g_new(struct flood, 1);
    memset(flood, 0, offsetof(struct flood, stencil));
    floods->next_grant = event->arrival.monotonic + PAUSE;
    if (!may_be_leased(event) || flood_of(floods, question->source_hash, event) ||
        !flood_lease_grant(floods->gate->engine, question, docket->inquiry, &flood->lease) ||
        !stencil_copy(&flood->stencil, event))
        return;
    struct text name = text_first(event->kind_name, WEIR_NAME_MAX);
    flood->kind_name = (struct text){memcpy(flood->name_room, name.data, name.size), name.size};
    flood->lease.like.kind_name = flood->name_room;
    flood->renewed = event->arrival.monotonic;
    floods->all[floods->count++] = g_steal_pointer(&floods->spare);
    floods->is_last_new = true;
}

static void settle(struct weir *engine, struct flood *flood, weir_time now) {
    flood->is_over = !flood_lease_settle(engine, &flood->lease, flood->used, flood->bytes);
    flood->renewed = now;
    flood->used = flood->bytes = 0;
    if (flood->tries < TRIES_TO_JUDGE)
        return;
    flood->is_over |= flood->fits * TRIES_FOR_A_FIT < flood->tries;
    flood->tries = flood->fits = 0;
}

void flood_leases_renew(struct flood_leases *floods, const struct docket *docket,
                        void note(uint64_t source, void *context), void *context) {
    weir_time now = docket->batch->arrival.monotonic;
    for (size_t i = 0; i < floods->count; i++)
        settle(floods->gate->engine, floods->all[i], now);
    if (floods->count < MOST_FLOODS && now >= floods->next_grant)
        grant(floods, docket);
    for (size_t i = 0; i < floods->count; i++)
        if (!floods->all[i]->is_over)
            note(floods->all[i]->lease.like.source_hash, context);
}

void flood_leases_end_batch(struct flood_leases *floods) {
    if (floods->is_last_new) {
        struct flood *flood = floods->all[floods->count - 1];
        stencil_cut_holes(&flood->stencil, flood->lease.marks, flood->lease.mark_count);
    }
    floods->is_last_new = false;
    size_t kept = 0;
    for (size_t i = 0; i < floods->count; i++)
        if (floods->all[i]->is_over)
            g_free(floods->all[i]);
        else
            floods->all[kept++] = floods->all[i];
    floods->count = kept;
}
