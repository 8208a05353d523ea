/* Deciding on many events at once: prefetching, and short cuts to the verdicts of decide.c. */
#include "engine/decide.h"

#include <assert.h>

enum { PREFETCH_GROUP = 64 };

/* ---- A short cut for an ordinary event of a calm source ---- */

static IN_LINE bool is_plain_event(const struct weir *engine, const struct weir_event *event) {
    return !(event->alarm | event->identity) &&
           !(event->protect | event->opaque | event->standing | event->turn) &&
           event->severity <= WEIR_MINOR && event->size <= ORDINARY_SIZE &&
           event->time <= engine->now;
}

/* Returns the event's source, or NULL, with no harm done, where it does not apply. */
static IN_LINE struct source *decide_plainly(struct weir *engine, const struct query *query,
                                             struct weir_verdict *verdict) {
    struct source *source = table_find(&engine->table, query->hash);
    if (!source || !is_plain_event(engine, query->event) || !is_plain_source(source))
        return NULL;
    const struct policy *policy = &engine->policies[source->policy];
    if (engine->now - source->last > policy->grain) {
        limiter_advance(engine, source);
        if (!is_plain_source(source))
            return NULL;
    }
    if (policy->adaptive && !baseline_take_easily(source, policy))
        return NULL;
    source->window_count++;
    if (policy->adaptive)
        habits_note(engine, source, query);
    enum weir_reason reason = policy->quota.rate > 0
                                  ? hard_limits_apply(engine, source, query, WEIR_ALLOWED)
                                  : WEIR_ALLOWED;
    bool admits = reason == WEIR_ALLOWED;
    count_calm(engine, source, admits);
    *verdict =
        (struct weir_verdict){reason, WEIR_LANE_ORDINARY, source->policy,
                              admits ? WEIR_NO_LIMITER : WEIR_HARD_LIMITER, need_of_calm(source)};
    return source;
}

/* Whether the source's next events need no more than to be counted. Under a quota, that takes a
 * refusal that does not depend on their size. */
static IN_LINE bool is_steady(const struct weir *engine, const struct source *source, bool admits) {
    const struct weir_limit *quota = &engine->policies[source->policy].quota;
    return is_plain_source(source) && source->window_count >= ALWAYS_NOTED &&
           (source->flags & SOURCE_TALKER ||
            source->window_count + PREFETCH_GROUP < engine->talkers.bar) &&
           (quota->rate <= 0 || (!admits && !quota->in_bytes));
}

/* A sender's events come in runs. The first of these has had a plain verdict, which this repeats
 * for as many of the rest as it must be right for. Returns how many those are. */
static OUT_OF_LINE size_t repeat_verdict(struct weir *engine, struct source *source,
                                         const struct weir_event *events, const uint64_t *hashes,
                                         size_t count, struct weir_verdict *verdicts) {
    const struct policy *policy = &engine->policies[source->policy];
    bool admits = verdicts->reason == WEIR_ALLOWED;
    enum worth most = admits ? WORTH_PROTECTED : worth_of_event(events);
    size_t end = 1;
    for (; end < count && hashes[end] == *hashes; end++) {
        if (!is_plain_event(engine, &events[end]) | (worth_of_event(&events[end]) > most))
            break;
        if (policy->adaptive &&
            !(habits_would_skip(draw_after(engine->draws)) && baseline_take_easily(source, policy)))
            break;
        if (policy->adaptive)
            engine_draw(engine);
    }
    for (size_t i = 1; i < end; i++)
        verdicts[i] = *verdicts;
    source->window_count += end - 1;
    engine->calm_sum.as_one.window_count += admits ? end - 1 : 0;
    *(admits ? &source->counts.admitted : &source->counts.rejected) += end - 1;
    return end - 1;
}

/* ---- Another, for a flood from forged sources ---- */

/* A flood's events come in runs of one kind. The first of these has been shed by the pool, and this
 * sheds those after it that would be. Returns how many those are. */
static OUT_OF_LINE size_t repeat_shedding(struct weir *engine, const struct weir_event *events,
                                          const uint64_t *hashes, size_t count,
                                          struct weir_verdict *verdicts) {
    if (engine->has_unlearned_policy || engine->first_events < STRAY_EVENTS)
        return 0;
    size_t end = 1;
    while (end < count && events[end].kind == events->kind && !events[end].lacks_kind &&
           events[end].standing == WEIR_ORDINARY && events[end].time <= engine->now &&
           may_be_pooled(&events[end]))
        end++;
    size_t shed = pool_shed_run(engine, events + 1, end - 1);
    assert(shed < end);
    for (size_t i = 1; i <= shed; i++)
        verdicts[i] = shed_from_pool(engine, hashes[i]);
    return shed;
}

/* ---- Batches ---- */

uint64_t weir_hash_source(const struct weir *engine, const char *source, size_t size) {
    return table_hash(&engine->table, source, size);
}

/* Such an event is most likely shed, and never gets as far as its source. */
static bool is_in_pooled_run(const struct weir *engine, const struct weir_event *events, size_t i) {
    return engine->pool.enabled && i && events[i].kind == events[i - 1].kind;
}

static void prefetch(const struct weir *engine, const struct weir_event *events, size_t count,
                     uint64_t *hashes) {
    const struct table *table = &engine->table;
    const uint32_t sources_in_cache = 4096;
    const uint32_t kinds_in_cache = 256; /* sources, with their kinds */
    uint64_t wanted = 0;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = source_hash_of(engine, &events[i]);
        table_prefetch_index(table, hashes[i]);
        wanted |= (uint64_t)!is_in_pooled_run(engine, events, i) << i;
    }
    for (uint64_t left = table->count > kinds_in_cache ? wanted : 0; left; left &= left - 1) {
        size_t i = __builtin_ctzll(left);
        if (events[i].lacks_kind)
            continue;
        kind_prefetch(&engine->kinds, combine(hashes[i], events[i].kind));
        if (engine->pool.enabled) {
            kind_prefetch(&engine->kinds, events[i].kind);
            kind_prefetch_counts(&engine->kinds, events[i].kind);
        }
    }
    for (uint64_t left = table->count > sources_in_cache ? wanted : 0; left; left &= left - 1)
        table_prefetch_source(table, hashes[__builtin_ctzll(left)]);
}

/* Decides on the first, and returns how many more it has decided on. */
static IN_LINE size_t decide_fully(struct weir *engine, const struct weir_event *events,
                                   const uint64_t *hashes, size_t count,
                                   struct weir_verdict *verdicts, void *context) {
    engine->pool.has_just_shed = false;
    *verdicts =
        decide_event(engine, &(struct query){events, context, *hashes, events->turn, false});
    return engine->pool.has_just_shed ? repeat_shedding(engine, events, hashes, count, verdicts)
                                      : 0;
}

void weir_decide(struct weir *engine, const struct weir_event *events, size_t count,
                 struct weir_verdict *verdicts, void *context) {
    for (size_t first = 0; first < count; first += PREFETCH_GROUP) {
        size_t size = count - first < PREFETCH_GROUP ? count - first : PREFETCH_GROUP;
        uint64_t hashes[PREFETCH_GROUP];
        prefetch(engine, &events[first], size, hashes);
        bool is_plain = is_plain_engine(engine); /* which it then stays */
        struct query query = {.context = context};
        for (size_t i = first; i < first + size; i++) {
            query.event = &events[i];
            query.hash = hashes[i - first];
            struct source *source = is_plain ? decide_plainly(engine, &query, &verdicts[i]) : NULL;
            size_t left = first + size - i;
            if (!source)
                i += decide_fully(engine, &events[i], &hashes[i - first], left, &verdicts[i],
                                  context);
            else if (left > 1 && hashes[i - first + 1] == query.hash &&
                     is_steady(engine, source, verdicts[i].reason == WEIR_ALLOWED))
                i += repeat_verdict(engine, source, &events[i], &hashes[i - first], left,
                                    &verdicts[i]);
        }
    }
}
