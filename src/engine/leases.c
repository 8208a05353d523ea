#include "engine/leases.h"

#include "engine/decide.h"

_Static_assert((int)LARGEST_LEASED == ORDINARY_SIZE, "a leased event must cost one");
_Static_assert((int)LEASED_FOR_EACH_STUDIED == THEN_ONE_IN, "it must stand for as many as others");

/* ---- A calm source ---- */

/* Whether the quota refuses any event until it has been refilled. A smaller burst would overflow
 * between the events that are asked about. */
static bool is_spent(const struct weir_limit *quota, const struct source *source) {
    const double least_burst = 4;
    return !quota->in_bytes && quota->burst >= least_burst &&
           !limit_has_room(quota, source->quota_spent, 1);
}

void leases_recall_by(struct weir *engine, void recall(uint64_t source, void *context),
                      void *context) {
    engine->recall = recall;
    engine->recall_context = context;
}

bool lease_grant(struct weir *engine, struct lease *lease) {
    struct source *source = table_find(&engine->table, lease->source);
    if (!source || !is_plain_engine(engine))
        return false;
    limiter_advance(engine, source);
    const struct policy *policy = policy_of(engine, source);
    bool refuses = policy->quota.rate > 0;
    if (!is_plain_source(source) || source->window_count < ALWAYS_NOTED ||
        (refuses && !is_spent(&policy->quota, source)))
        return false;
    uint32_t lendable = policy->adaptive ? baseline_lendable(source, policy) : UINT32_MAX;
    lease->granted = lendable < source->window_count ? lendable : source->window_count;
    lease->lent = !refuses && lendable < UINT32_MAX ? lease->granted : 0;
    if (lease->lent)
        baseline_lend(source, lease->lent);
    lease->quota_rate = (float)policy->quota.rate;
    lease->verdict = (struct weir_verdict){
        refuses ? WEIR_BUCKET_EMPTY : WEIR_ALLOWED, WEIR_LANE_ORDINARY, source->policy,
        refuses ? WEIR_HARD_LIMITER : WEIR_NO_LIMITER, WEIR_NEEDS_LITTLE};
    return lease->granted;
}

/* A storm may have begun meanwhile, through another thread. */
void lease_settle(struct weir *engine, const struct lease *lease, uint32_t used) {
    struct source *source = table_find(&engine->table, lease->source);
    if (!source)
        return;
    if (lease->lent)
        baseline_take_back(source, lease->lent);
    if (policy_of(engine, source)->adaptive)
        baseline_take_all(source, policy_of(engine, source), (float)used);
    bool admits = lease->verdict.reason == WEIR_ALLOWED;
    source->window_count += used;
    engine->calm_sum.as_one.window_count += admits ? used : 0;
    count_at_source(engine, source, admits, used);
}

void lease_study(struct weir *engine, const struct weir_event *event, void *context) {
    struct query query = {event, context, source_hash_of(engine, event), WEIR_FIRST_IN_LINE, false};
    struct source *source = table_find(&engine->table, query.hash);
    if (!source || source->storm || !policy_of(engine, source)->adaptive)
        return;
    engine_draw(engine);
    habits_study(engine, source, &query, LEASED_FOR_EACH_STUDIED);
}

/* ---- A flood ---- */

/* The storm in which such events are shed for their kind and marks alone, or NULL. */
static struct storm *raging_storm(struct weir *engine, const struct weir_event *like) {
    struct source *source = table_find(&engine->table, like->source_hash);
    struct storm *storm = source ? storm_of(&engine->storms, source) : NULL;
    bool rages = storm && !engine->pool.enabled && !engine_is_learning(engine) &&
                 !storm->is_of_repeats && storm->calm_windows < 1 &&
                 !sampler_has_room(&storm->sampler, like->severity == WEIR_MINOR);
    return rages && triage_is_beyond_doubt(engine, storm, key_at_source(source, like)) ? storm
                                                                                       : NULL;
}

/* Returns the flood's signature, if the lease may go on. */
static struct signature *prolong(struct weir *engine, struct flood_lease *lease) {
    struct storm *storm = raging_storm(engine, &lease->like);
    if (!storm)
        return NULL;
    struct signature *signature = marks_at_rest(
        engine, &storm->signatures, key_at_source(storm->source, &lease->like), &lease->until);
    if (lease->until > engine->now + LEASE_TERM)
        lease->until = engine->now + LEASE_TERM;
    lease->sample_rate = storm->sampler.rates.normal;
    lease->verdict =
        (struct weir_verdict){shed_reason(&lease->like), WEIR_LANE_ORDINARY, storm->source->policy,
                              WEIR_LEARNED_LIMITER, WEIR_NEEDS_FIELDS};
    return signature;
}

bool flood_lease_grant(struct weir *engine, const struct weir_event *event, void *context,
                       struct flood_lease *lease) {
    struct query query = {event, context, source_hash_of(engine, event), WEIR_FIRST_IN_LINE, false};
    lease->like = *event;
    lease->like.source_hash = query.hash;
    lease->like.source = NULL;
    struct signature *signature = event->lacks_kind ? NULL : prolong(engine, lease);
    if (!signature)
        return false;
    struct reading reading;
    reading.is_read = false;
    reading_take(engine, &query, &reading);
    lease->round = signature->rounds;
    return marks_list(signature, &reading, lease->marks, &lease->mark_count);
}

bool flood_lease_settle(struct weir *engine, struct flood_lease *lease, uint32_t used,
                        uint64_t bytes) {
    struct source *source = table_find(&engine->table, lease->like.source_hash);
    if (!source)
        return false;
    source->window_count += used;
    count_at_source(engine, source, false, used);
    engine->fallback_events += source_is_stranger(source) ? used : 0;
    struct storm *storm = storm_of(&engine->storms, source);
    if (storm && used) {
        baseline_take_all(source, policy_of(engine, source), (float)used);
        triage_add_heat(engine, storm, key_at_source(source, &lease->like), (float)used);
        storm_count_shed(storm, &lease->like, used, bytes);
    }
    const struct signature *signature = prolong(engine, lease);
    return signature && signature->rounds == lease->round;
}
