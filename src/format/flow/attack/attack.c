#include "format/flow/attack/attack.h"

#include "base/hash.h"

#include <pthread.h>

enum { FEW_RECORDS = 1000, LEAST_LISTED = 4, ONE_IN_LISTED = 10000 };

static const weir_time QUIET_TO_END = 10 * WEIR_SECOND;

/* Targets are counted three ways, since an attack may vary its port or its host. */
enum table { SOURCES, SERVICES, HOSTS, NETWORKS, TABLES };

struct attack {
    const struct prefixes *prefixes;
    uint64_t secret;
    pthread_mutex_t lock; /* guards the rest */
    weir_time last_tick;
    weir_time last_counted;
    struct amounts fresh;
    struct attack_figures figures;
    struct leaders tables[TABLES];
};

struct attack *attack_new(const struct prefixes *prefixes) {
    struct attack *attack = g_new0(struct attack, 1);
    attack->prefixes = prefixes;
    attack->secret = hash_new_secret();
    pthread_mutex_init(&attack->lock, NULL);
    return attack;
}

static struct amounts amounts_of(const struct flow *flow) {
    return (struct amounts){1, flow->packets * flow->sampling, flow->bytes * flow->sampling};
}

static void count_target(struct attack *attack, const struct flow *flow, struct amounts amounts) {
    uint32_t protocol = (uint32_t)flow->protocol << TARGET_PROTOCOL_SHIFT;
    struct leaders *tables = attack->tables;
    uint64_t secret = attack->secret;
    amounts_add(&attack->fresh, amounts);
    if (!ip_is_set(flow->destination))
        return;
    leaders_count(&tables[SERVICES], flow->destination, protocol | flow->destination_port, secret,
                  amounts);
    leaders_count(&tables[HOSTS], flow->destination, protocol | TARGET_ANY_PORT, secret, amounts);
    leaders_count(&tables[NETWORKS], prefix_of(attack->prefixes, flow->destination),
                  protocol | TARGET_ANY_PORT | TARGET_WHOLE_PREFIX, secret, amounts);
}

static bool have_same_target(const struct flow *a, const struct flow *b) {
    return ip_equal(a->destination, b->destination) && a->protocol == b->protocol &&
           a->destination_port == b->destination_port;
}

/* Most records of a flood have the same target as the one before, so runs are counted at once. */
static void count_targets(struct attack *attack, const struct flow *const *flows, size_t count) {
    struct amounts run = {0};
    for (size_t i = 0; i < count; i++) {
        amounts_add(&run, amounts_of(flows[i]));
        if (i + 1 == count || !have_same_target(flows[i], flows[i + 1])) {
            count_target(attack, flows[i], run);
            run = (struct amounts){0};
        }
    }
}

static void count_sources(struct attack *attack, const struct flow *const *flows, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ip_is_set(flows[i]->source))
            leaders_count(&attack->tables[SOURCES], prefix_of(attack->prefixes, flows[i]->source),
                          0, attack->secret, amounts_of(flows[i]));
}

void attack_count(struct attack *attack, const struct flow *const *flows, size_t count,
                  struct moment now) {
    pthread_mutex_lock(&attack->lock);
    if (!attack->figures.is_active) {
        attack->figures = (struct attack_figures){
            .is_active = true, .started = now.wall, .ever = attack->figures.ever};
        memset(attack->tables, 0, sizeof attack->tables);
    }
    attack->last_counted = now.monotonic;
    count_targets(attack, flows, count);
    count_sources(attack, flows, count);
    pthread_mutex_unlock(&attack->lock);
}

static uint64_t weight_of(const struct attack *attack, const struct leader *leader) {
    return attack->fresh.records ? leader->fresh.records : leader->earlier.records;
}

static bool covers(const struct attack *attack, const struct leader *wide,
                   const struct leader *narrow) {
    struct ip ip =
        wide->detail & TARGET_WHOLE_PREFIX ? prefix_of(attack->prefixes, narrow->ip) : narrow->ip;
    return ip_equal(wide->ip, ip) && (uint8_t)(wide->detail >> TARGET_PROTOCOL_SHIFT) ==
                                         (uint8_t)(narrow->detail >> TARGET_PROTOCOL_SHIFT);
}

/* A wider target is listed only where the narrower ones explain less than half of it. */
static void widen_targets(struct attack *attack, enum table table) {
    struct attack_figures *figures = &attack->figures;
    struct leader wider[TOP_LISTED];
    size_t count = leaders_rank(&attack->tables[table], wider, TOP_LISTED);
    for (const struct leader *wide = wider; wide < wider + count; wide++) {
        uint64_t explained = 0;
        for (size_t i = 0; i < figures->target_count; i++)
            explained += covers(attack, wide, &figures->targets[i])
                             ? weight_of(attack, &figures->targets[i])
                             : 0;
        if (2 * explained < weight_of(attack, wide))
            figures->target_count =
                leaders_insert(figures->targets, figures->target_count, TOP_LISTED, wide);
    }
}

/* Among forged sources or random ports, whoever holds a slot does so by chance. */
static size_t count_significant(const struct attack *attack, const struct leader *ranked,
                                size_t count) {
    uint64_t total = attack->fresh.records ? attack->fresh.records : attack->figures.attack.records;
    uint64_t least = total < FEW_RECORDS ? 0 : LEAST_LISTED + total / ONE_IN_LISTED;
    while (count && weight_of(attack, &ranked[count - 1]) < least)
        count--;
    return count;
}

static void close_interval(struct attack *attack, double seconds) {
    struct attack_figures *figures = &attack->figures;
    figures->seconds = seconds;
    figures->fresh = attack->fresh;
    amounts_add(&figures->attack, attack->fresh);
    amounts_add(&figures->ever, attack->fresh);
    figures->source_count = leaders_rank(&attack->tables[SOURCES], figures->sources, TOP_LISTED);
    figures->target_count = leaders_rank(&attack->tables[SERVICES], figures->targets, TOP_LISTED);
    widen_targets(attack, HOSTS);
    widen_targets(attack, NETWORKS);
    figures->source_count = count_significant(attack, figures->sources, figures->source_count);
    figures->target_count = count_significant(attack, figures->targets, figures->target_count);
    attack->fresh = (struct amounts){0};
}

void attack_tick(struct attack *attack, struct moment now) {
    pthread_mutex_lock(&attack->lock);
    /* Ticks that a simulation skipped had nothing in them. */
    double seconds = in_seconds(now.monotonic - attack->last_tick);
    if (attack->figures.is_active)
        close_interval(attack, seconds > 0 && seconds < in_seconds(QUIET_TO_END) ? seconds : 1);
    attack->figures.is_active &= now.monotonic - attack->last_counted < QUIET_TO_END;
    attack->last_tick = now.monotonic;
    pthread_mutex_unlock(&attack->lock);
}

void attack_read(struct attack *attack, struct attack_figures *figures) {
    pthread_mutex_lock(&attack->lock);
    *figures = attack->figures;
    pthread_mutex_unlock(&attack->lock);
}
