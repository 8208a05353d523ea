#include "format/flow/attack/state.h"

#include <math.h>

enum { MOST_ATTACKS = 64, FEWEST_FOR_A_LOOK = 256, LOOKS_FOR_A_TURNOVER = 8, OVERFLOW = 1000 };

/* Long enough for each exporter that sends once a minute to have sent a whole batch. */
static const double COLD_SECONDS = 130;
static const double TIMES_USUAL_FOR_CROWD = 3;
static const double LONGEST_COUNTED_SILENCE = 60;

struct watch *watch_new(size_t max_exporters) {
    struct watch *watch = g_new0(struct watch, 1);
    pthread_mutex_init(&watch->lock, NULL);
    for (size_t unit = 0; unit < UNITS; unit++)
        traffic_init(&watch->traffic[unit], unit);
    batches_init(&watch->batches, max_exporters);
    watch->now = watch->last_discovery = -G_MAXFLOAT;
    watch->look_at = 1;
    watch->attacks = g_ptr_array_new_with_free_func(g_free);
    watch->ended = g_ptr_array_new_with_free_func(g_free);
    return watch;
}

void watch_free(struct watch *watch) {
    for (size_t unit = 0; unit < UNITS; unit++)
        traffic_destroy(&watch->traffic[unit]);
    batches_destroy(&watch->batches);
    g_ptr_array_unref(watch->attacks);
    g_ptr_array_unref(watch->ended);
    g_free(watch->crowd);
    g_free(watch);
}

static void note_discovery(struct watch *watch, const struct traffic *traffic,
                           const struct discovery *discovery) {
    bool is_known = false;
    for (size_t i = 0; i < watch->attacks->len && !is_known; i++)
        is_known = attack_absorb(watch->attacks->pdata[i], traffic, discovery);
    if (!is_known && watch->attacks->len == MOST_ATTACKS)
        return;
    if (!is_known)
        g_ptr_array_add(watch->attacks, attack_new(traffic, discovery));
    for (size_t unit = 0; unit < UNITS; unit++)
        traffic_purge(&watch->traffic[unit], &discovery->signature);
    watch->last_discovery = watch->now;
}

static void advance(struct watch *watch) {
    for (size_t unit = 0; unit < UNITS; unit++)
        traffic_advance(&watch->traffic[unit], watch->now, !watch->crowd);
}

void watch_set_time(struct watch *watch, weir_time now) {
    watch->now = MAX(watch->now, in_seconds(now));
}

void watch_look(struct watch *watch) {
    advance(watch);
    struct discovery discovery;
    for (size_t unit = 0; unit < UNITS && !watch->is_learning; unit++)
        if (find_attack(&watch->traffic[unit], &discovery))
            note_discovery(watch, &watch->traffic[unit], &discovery);
    watch->looks++;
    watch->last_look = watch->now;
    watch->unseen = 0;
    watch->look_at =
        MAX(FEWEST_FOR_A_LOOK, (size_t)(watch->traffic[RECORDS].total / LOOKS_FOR_A_TURNOVER));
}

/* Just after a discovery, it is that attack's first records that have overrun a limit. */
void watch_suspect_crowd(struct watch *watch) {
    if (watch->crowd || watch->is_learning)
        return;
    watch_look(watch);
    if (watch->now - watch->last_discovery < RECENT_SECONDS)
        return;
    watch->crowd = attack_new(&watch->traffic[RECORDS], NULL);
    watch->crowd->is_doubtful = true;
}

/* The records of one exporter that came at one moment. */
struct arrival {
    struct batcher *batcher;
    int64_t second;
    bool is_founding;
    bool is_trusted;
};

static struct arrival arrive(struct watch *watch, const struct event *event) {
    watch_set_time(watch, event->arrival.monotonic);
    if (watch->looks && watch->seconds_watched < COLD_SECONDS)
        watch->seconds_watched += MIN(watch->now - watch->last_arrival, LONGEST_COUNTED_SILENCE);
    watch->last_arrival = watch->now;
    /* Or what comes after a silence would fade along with what came before it. */
    if (watch->now - watch->traffic->recent_faded > RECENT_SECONDS / 4)
        advance(watch);
    struct batcher *batcher =
        batches_hear(&watch->batches, &event->sender->address, event->arrival.monotonic,
                     watch->seconds_watched < COLD_SECONDS || watch->is_learning);
    bool is_founding = batcher_is_founding(batcher);
    return (struct arrival){batcher, (int64_t)floor(watch->now), is_founding,
                            watch->is_learning || (is_founding && batcher->is_first)};
}

static struct attack *attack_with(const struct watch *watch, const struct flow *flow) {
    for (size_t i = 0; i < watch->attacks->len; i++) {
        struct attack *attack = watch->attacks->pdata[i];
        if (range_has(&attack->target, flow->destination) &&
            attack_has_vector(attack, flow->source, flow->destination, shape_of(flow)))
            return attack;
    }
    return NULL;
}

/* Where a record belongs. */
struct membership {
    struct attack *attack; /* or the crowd; may be NULL */
    bool has_destination;
};

static bool is_suspect(struct membership membership) {
    return membership.attack && !attack_is_crowd(membership.attack);
}

static inline struct membership membership_of(const struct watch *watch, const struct flow *flow) {
    if (!ip_is_set(flow->destination))
        return (struct membership){0};
    struct attack *attack = attack_with(watch, flow);
    if (!attack && watch->crowd && range_has(&watch->crowd->target, flow->destination))
        attack = watch->crowd;
    return (struct membership){attack, true};
}

/* Records that came together and belong together. Few are sampled, so most need only be summed. */
struct stretch {
    const struct flow *flows;
    size_t count;
    struct membership membership;
    double sums[UNITS];
    float largest[UNITS];
};

static float amount_of(const struct flow *flow, enum unit unit) {
    return unit == RECORDS
               ? 1
               : (float)(unit == PACKETS ? flow->packets : flow->bytes) * (float)flow->sampling;
}

/* Such a batch is too large to be the exporter's usual one, and may be a crowd. */
static double overflow_at(const struct watch *watch, const struct batcher *batcher) {
    bool may_overflow = batcher_is_slow(batcher) && !watch->crowd &&
                        watch->now - watch->last_discovery >= RECENT_SECONDS;
    return may_overflow ? batcher->allowance + OVERFLOW : INFINITY;
}

/* A look may change where records belong, so a stretch ends with the one that may cause it. */
static size_t records_until_look(const struct watch *watch, const struct batcher *batcher) {
    double records = MIN((double)watch->look_at - (double)watch->unseen,
                         overflow_at(watch, batcher) - batcher->count + 1);
    return (size_t)MAX(records, 1);
}

/* Takes at least one. */
static struct stretch take_stretch(const struct watch *watch, const struct flow *flows,
                                   size_t most) {
    struct membership first = membership_of(watch, flows);
    size_t taken = 0;
    double packets = 0, bytes = 0;
    float most_packets = 0, most_bytes = 0;
    for (struct membership next = first;
         next.attack == first.attack && next.has_destination == first.has_destination;
         next = membership_of(watch, &flows[taken])) {
        packets += amount_of(&flows[taken], PACKETS);
        bytes += amount_of(&flows[taken], BYTES);
        most_packets = MAX(most_packets, amount_of(&flows[taken], PACKETS));
        most_bytes = MAX(most_bytes, amount_of(&flows[taken], BYTES));
        if (++taken == most)
            break;
    }
    return (struct stretch){
        flows, taken, first, {(double)taken, packets, bytes}, {1, most_packets, most_bytes}};
}

static void take_samples(struct watch *watch, const struct stretch *stretch, enum unit unit,
                         const struct arrival *arrival) {
    struct traffic *traffic = &watch->traffic[unit];
    if (sketch_pass_over(&traffic->recent, stretch->sums[unit], stretch->largest[unit]))
        return;
    for (const struct flow *flow = stretch->flows; flow < stretch->flows + stretch->count; flow++) {
        double weight = sketch_draw(&traffic->recent, amount_of(flow, unit));
        if (G_LIKELY(weight <= 0))
            continue;
        struct sample sample = {flow->destination,
                                flow->source,
                                shape_of(flow),
                                watch->now,
                                .amounts = {1, amount_of(flow, PACKETS), amount_of(flow, BYTES)},
                                arrival->is_trusted};
        traffic_add(traffic, &sample, weight, !stretch->membership.attack);
    }
}

static void count_stretch(struct watch *watch, const struct stretch *stretch,
                          const struct arrival *arrival) {
    struct membership membership = stretch->membership;
    if (membership.attack) {
        attack_count(membership.attack, arrival->second, stretch->sums);
        membership.attack->period = arrival->batcher->period;
    }
    if (is_suspect(membership) || !membership.has_destination)
        return;
    for (enum unit unit = 0; unit < UNITS; unit++)
        take_samples(watch, stretch, unit, arrival);
    watch->unseen += stretch->count;
    if (watch->unseen >= watch->look_at)
        watch_look(watch);
}

/* Beside a crowd, the rest of a batch is expected however large the whole is. */
static enum weir_standing standing_in_batch(struct watch *watch, const struct arrival *arrival) {
    struct batcher *batcher = arrival->batcher;
    batcher->count++;
    if (arrival->is_founding)
        return batcher->count <= batcher->allowance ? WEIR_EXPECTED : WEIR_FOUNDING;
    if (batcher->count > overflow_at(watch, batcher)) {
        watch_suspect_crowd(watch);
        batcher->count = watch->crowd ? 0 : batcher->count;
    }
    return batcher->count <= batcher->allowance ? WEIR_EXPECTED : WEIR_ORDINARY;
}

/* The engine samples a steady crowd by itself, but would forgive each batch of one anew. */
static enum weir_standing standing_in_crowd(const struct watch *watch, struct batcher *batcher) {
    struct attack *crowd = watch->crowd;
    if (crowd->is_doubtful || !batcher_is_slow(batcher))
        return WEIR_ORDINARY;
    if (++batcher->crowded > TIMES_USUAL_FOR_CROWD * batcher->usual)
        crowd->last_flooded = watch->now;
    return watch->now - crowd->last_flooded < batcher->period + RECENT_SECONDS ? WEIR_SUSPECT
                                                                               : WEIR_ORDINARY;
}

static enum weir_standing standing_of(struct watch *watch, struct membership membership,
                                      const struct arrival *arrival) {
    if (is_suspect(membership))
        return WEIR_SUSPECT;
    return membership.attack ? standing_in_crowd(watch, arrival->batcher)
                             : standing_in_batch(watch, arrival);
}

static void screen(struct watch *watch, struct event *events, const struct flow *flows,
                   size_t count) {
    struct arrival arrival = arrive(watch, events);
    for (size_t done = 0; done < count;) {
        size_t most = MIN(count - done, records_until_look(watch, arrival.batcher));
        struct stretch stretch = take_stretch(watch, flows + done, most);
        count_stretch(watch, &stretch, &arrival);
        for (size_t end = done + stretch.count; done < end; done++)
            events[done].standing = standing_of(watch, stretch.membership, &arrival);
    }
}

static bool came_together(const struct event *a, const struct event *b) {
    return a->sender == b->sender && a->arrival.monotonic == b->arrival.monotonic;
}

void watch_screen(struct watch *watch, struct event *events, const struct flow *flows,
                  size_t count) {
    pthread_mutex_lock(&watch->lock);
    for (size_t first = 0, end; first < count; first = MAX(end, first + 1)) {
        for (end = first; end < count && event_awaits_verdict(&events[end]) &&
                          came_together(&events[first], &events[end]);)
            end++;
        if (end > first)
            screen(watch, events + first, flows + first, end - first);
    }
    pthread_mutex_unlock(&watch->lock);
}

uint64_t watch_changes(struct watch *watch) {
    pthread_mutex_lock(&watch->lock);
    uint64_t looks = watch->looks;
    pthread_mutex_unlock(&watch->lock);
    return looks;
}
