/* The decision: priority, then the learned limits, then the quota, then the budget. */
#include "engine/decide.h"

static bool is_priority(const struct weir_event *event) {
    return event->severity == WEIR_MAJOR || event->severity == WEIR_CRITICAL;
}

/* The cold start is the first minute of traffic. A few stray events before that, such as a test
 * message, must neither use it up nor teach a baseline. */
static void watch_first_events(struct weir *engine, uint64_t hash) {
    const weir_time minute = (weir_time)LEARNING_SECONDS * WEIR_SECOND;
    bool begins = !engine->first_events++ || engine->now - engine->last_first_event > minute;
    engine->last_first_event = engine->now;
    if (begins)
        engine->habits_began = engine_shared_time(engine);
    if (!begins || engine->remembers_baselines)
        return;
    limiter_end_storm(engine, &engine->calm_sum.as_one);
    surge_init(&engine->calm_sum);
    engine->calm_sum.as_one.last = engine->now;
    if (engine->policies->newcomer_rate > 0)
        engine->cold_until = engine->now + minute;
    struct source *source = table_find(&engine->table, hash);
    if (source && source->counts.admitted == 1 && !(source->flags & SOURCE_KNOWN))
        pace_restart(engine, source);
}

static void classify(struct weir *engine, struct source *source, const struct query *query) {
    struct weir_class class = engine->classify(query->event, query->context);
    source->neighbourhood = combine(class.neighbourhood, 0) >> (64 - NEIGHBOURHOOD_BITS);
    if (source == &engine->overflow)
        return;
    source->policy = class.policy < engine->policy_count ? class.policy : 0;
}

static IN_LINE struct source *find_source(struct weir *engine, const struct query *query) {
    struct source *source = table_find(&engine->table, query->hash);
    if (!source)
        source = population_admit(engine, query->hash, query->event);
    if (source->flags & SOURCE_CLASSIFIED)
        return source;
    if (engine->classify)
        classify(engine, source, query);
    if (source == &engine->overflow)
        return source;
    /* What was spent under other settings must not become a debt under these. */
    const struct weir_limit *quota = &policy_of(engine, source)->quota;
    source->quota_spent = quota->rate > 0 ? lesser(source->quota_spent, quota->burst) : 0;
    source->flags |= SOURCE_CLASSIFIED;
    return source;
}

static IN_LINE enum weir_reason apply_learned_limits(struct weir *engine, struct source *source,
                                                     const struct query *query) {
    enum weir_reason reason =
        source == &engine->overflow ? WEIR_ALLOWED : pace_judge(engine, source, query);
    if (!source_is_stranger(source) || !reason_admits(reason) || source->storm ||
        engine->pool.enabled || (reason != WEIR_ALLOWED && engine->echoes.crowd.as_one.storm))
        return reason;
    enum weir_reason as_stranger = strangers_judge(engine, source, query->event);
    return as_stranger == WEIR_ALLOWED ? reason : as_stranger;
}

/* Returns `reason` if the quota and the budget have room. */
static IN_LINE enum weir_reason apply_hard_limits(struct weir *engine, struct source *source,
                                                  const struct query *query,
                                                  enum weir_reason reason) {
    bool has_any = engine->has_budget || policy_of(engine, source)->quota.rate > 0 ||
                   query->turn != WEIR_FIRST_IN_LINE;
    return has_any ? hard_limits_apply(engine, source, query, reason) : reason;
}

/* After a failover, its raise has gone through the other relay. */
static OUT_OF_LINE bool is_first_clear(struct weir *engine, const struct query *query) {
    return query->event->alarm && query->turn != WEIR_BEHIND_ITS_ALARM &&
           alarms_take_first_clear(&engine->alarms, query->hash, query->event->alarm, engine->now);
}

static IN_LINE void judge_ordinary(struct weir *engine, struct source *source,
                                   const struct query *query, struct weir_verdict *verdict) {
    const struct policy *policy = policy_of(engine, source);
    enum weir_reason reason = WEIR_ALLOWED;
    if (policy->adaptive && !query->event->opaque && !engine_is_learning(engine) &&
        !(query->event->standing && pool_expects(engine, query->event)))
        reason = apply_learned_limits(engine, source, query);
    if (!reason_admits(reason) && query->event->severity == WEIR_CLEARED &&
        is_first_clear(engine, query))
        reason = WEIR_ALARM_CLEAR;
    enum weir_limiter last_asked = reason_admits(reason) ? WEIR_HARD_LIMITER : WEIR_LEARNED_LIMITER;
    if (reason_admits(reason))
        reason = apply_hard_limits(engine, source, query, reason);
    verdict->reason = reason;
    verdict->limiter = reason_admits(reason) ? WEIR_NO_LIMITER : last_asked;
}

static IN_LINE enum weir_lane track_alarm(struct weir *engine, uint64_t hash,
                                          const struct weir_event *event, enum weir_lane lane) {
    if (!event->alarm)
        return lane;
    return alarms_forwarded(&engine->alarms, combine(hash, event->alarm),
                            event->severity == WEIR_CLEARED, lane, engine->now);
}

static IN_LINE bool clears_alarm(struct weir *engine, const struct query *query) {
    const struct weir_event *event = query->event;
    return event->severity == WEIR_CLEARED && event->alarm &&
           alarms_expect_clear(&engine->alarms, combine(query->hash, event->alarm),
                               query->turn != WEIR_BEHIND_ITS_ALARM, engine->now);
}

static IN_LINE void count(struct weir *engine, struct source *source, const struct query *query,
                          bool admitted) {
    engine->fallback_events += source_is_stranger(source);
    if (!source->storm) {
        count_calm(engine, source, admitted);
        return;
    }
    query_need_kind(engine, query);
    storm_count(storm_of(&engine->storms, source), query->event, admitted);
    count_at_source(engine, source, admitted, 1);
}

static IN_LINE enum weir_need need_of(const struct weir *engine, const struct source *source) {
    if (source->storm || source->flags & SOURCE_WATCHED)
        return WEIR_NEEDS_FIELDS;
    return source_is_stranger(source) || engine->has_budget ? WEIR_NEEDS_KINDS
                                                            : need_of_calm(source);
}

static IN_LINE struct weir_verdict decide_by_source(struct weir *engine,
                                                    const struct query *query) {
    const struct weir_event *event = query->event;
    struct source *source = find_source(engine, query);
    limiter_advance(engine, source);
    source->window_count++;

    struct weir_verdict verdict = {
        .lane = WEIR_LANE_ORDINARY, .policy = source->policy, .need = need_of(engine, source)};
    if (verdict.need != WEIR_NEEDS_LITTLE)
        query_need_kind(engine, query);
    bool may_fold = folds_concern(&engine->folds, event);
    if (may_fold && folds_absorb(engine, query->hash, event)) {
        pace_note_priority(engine, source);
        verdict.reason = WEIR_FOLDED;
    } else if (is_priority(event) || clears_alarm(engine, query)) {
        pace_note_priority(engine, source);
        hard_limits_note_priority(engine, event);
        verdict.reason = is_priority(event) ? WEIR_PRIORITY_BYPASS : WEIR_ALARM_CLEAR;
        verdict.lane = source->storm ? WEIR_LANE_PRIORITY_FLOOD : WEIR_LANE_PRIORITY;
    } else {
        judge_ordinary(engine, source, query, &verdict);
    }
    if (reason_admits(verdict.reason))
        verdict.lane = track_alarm(engine, query->hash, event, verdict.lane);
    if (may_fold && reason_admits(verdict.reason))
        folds_open(engine, query->hash, event);
    count(engine, source, query, reason_admits(verdict.reason));
    return verdict;
}

static OUT_OF_LINE bool is_pooled(struct weir *engine, const struct query *query) {
    const struct weir_event *event = query->event;
    if (!may_be_pooled(event))
        return false;
    if (!engine->has_unlearned_policy)
        return true;
    const struct source *source = table_find(&engine->table, query->hash);
    size_t policy = source && source->flags & SOURCE_CLASSIFIED ? source->policy
                    : engine->classify ? engine->classify(event, query->context).policy
                                       : 0;
    return policy >= engine->policy_count || engine->policies[policy].adaptive;
}

/* The pool's sample escapes its source's learned limit, which would favour the quiet sources, and
 * is no part of what that source is learned from. */
static struct weir_verdict admit_sample(struct weir *engine, const struct query *query) {
    struct source *source = find_source(engine, query);
    limiter_advance(engine, source);
    enum weir_reason reason = apply_hard_limits(engine, source, query, WEIR_STORM_SAMPLE);
    source->counts.admitted += reason_admits(reason);
    source->counts.rejected += !reason_admits(reason);
    return (struct weir_verdict){reason, WEIR_LANE_ORDINARY, source->policy,
                                 .limiter =
                                     reason_admits(reason) ? WEIR_NO_LIMITER : WEIR_HARD_LIMITER};
}

static OUT_OF_LINE struct weir_verdict decide_on_suspect(struct weir *engine,
                                                         const struct query *query) {
    struct weir_verdict verdict =
        suspects_draw(engine) ? admit_sample(engine, query) : shed_from_pool(engine, query->hash);
    suspects_count(engine, query->event, reason_admits(verdict.reason));
    return verdict;
}

static OUT_OF_LINE struct weir_verdict decide_in_pool(struct weir *engine,
                                                      const struct query *query) {
    enum pool_verdict pooled = pool_judge(engine, query->event);
    struct weir_verdict verdict;
    if (pooled == POOL_PASS)
        verdict = decide_by_source(engine, query);
    else if (pooled == POOL_SHED)
        verdict = shed_from_pool(engine, query->hash);
    else
        verdict = admit_sample(engine, query);
    pool_count(engine, query->event, pooled, reason_admits(verdict.reason));
    engine->pool.has_just_shed = pooled == POOL_SHED;
    return verdict;
}

OUT_OF_LINE struct weir_verdict decide_event(struct weir *engine, const struct query *query) {
    engine_set_time(engine, query->event->time);
    if (engine->first_events < STRAY_EVENTS)
        watch_first_events(engine, query->hash);
    if (engine->pool.enabled || query->event->identity)
        query_need_kind(engine, query);
    if (engine->pool.enabled && is_pooled(engine, query))
        return query->event->standing == WEIR_SUSPECT ? decide_on_suspect(engine, query)
                                                      : decide_in_pool(engine, query);
    return decide_by_source(engine, query);
}

enum weir_limiter weir_decide_in_turn(struct weir *engine, const struct weir_event *event,
                                      enum weir_turn turn, struct weir_verdict *verdict,
                                      void *context) {
    uint64_t hash = source_hash_of(engine, event);
    *verdict = decide_event(engine, &(struct query){event, context, hash, turn, false});
    return verdict->limiter;
}

static bool has_spare(struct weir *engine, struct source *source) {
    limiter_advance(engine, source);
    return !source->storm && baseline_has_spare(source, policy_of(engine, source));
}

bool weir_release(struct weir *engine, const struct weir_event *event, enum weir_limiter limiter,
                  void *context) {
    engine_set_time(engine, event->time);
    const struct query *query =
        &(struct query){event, context, source_hash_of(engine, event), WEIR_FIRST_IN_LINE, true};
    struct source *source = find_source(engine, query);
    query_need_kind(engine, query);
    limiter_advance(engine, source);
    bool is_learned = limiter == WEIR_LEARNED_LIMITER && policy_of(engine, source)->adaptive &&
                      !engine_is_learning(engine);
    bool as_stranger = is_learned && source_is_stranger(source) && !engine->pool.enabled;
    if (is_learned && (pool_is_shedding(&engine->pool) || !has_spare(engine, source)))
        return false;
    if ((as_stranger && !has_spare(engine, &engine->strangers.as_one)) ||
        !reason_admits(apply_hard_limits(engine, source, query, WEIR_ALLOWED)))
        return false;
    source->calm_spent += (float)is_learned;
    engine->strangers.as_one.calm_spent += (float)as_stranger;
    return true;
}

enum weir_lane weir_forwarded(struct weir *engine, const struct weir_event *event,
                              enum weir_lane lane) {
    engine_set_time(engine, event->time);

    return track_alarm(engine, source_hash_of(engine, event), event, lane);
}
