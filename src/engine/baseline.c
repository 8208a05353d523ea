#include "engine/baseline.h"

#include "engine/arithmetic.h"

static const float LN2 = 0.693147F;
static const float FOUNDER_SECONDS = 5;
/* Fast enough for a linear hundredfold climb over an hour, far too slow for a storm. */
static const float DOUBLING_SECONDS = 480;
static const float HALVING_SECONDS = 86400;

static const float LONGEST_ACTIVE_GAP = 30;
static const float LONGEST_BACKLOG = 3600;
static const float LONGEST_BATCH_GAP = 120;
static const float CREDIT_MARGIN = 1.25F;

static const float LONGEST_JOB = 120;
static const float LARGEST_JOB_IN_BURSTS = 25;
static const float JOB_REFILL_SECONDS = 3000;
static const float JOB_HALF_LIFE = 30 * 86400.0F;

static const float CROWDED_PROBATION = 270;
static const float LONGEST_PROBATION_GAP = 75;

static bool is_taken_as_it_comes(const struct source *source) {
    return (source->flags & (SOURCE_FOUNDER | SOURCE_KNOWN)) == SOURCE_FOUNDER &&
           source->learned < FOUNDER_SECONDS;
}

float baseline_ceiling(const struct source *source, const struct policy *policy) {
    float least = policy->min_rate;
    if (source_is_stranger(source))
        return larger(least, policy->newcomer_rate);
    return larger(least, policy->storm_ratio * source->baseline);
}

static float burst_of(const struct source *source, const struct policy *policy) {
    float earned = larger(policy->min_burst, baseline_ceiling(source, policy));
    return larger(earned * (1 - source->distrust), policy->burst_multiple * source->baseline);
}

static bool take_credit(float *credit, float cost) {
    if (*credit < cost)
        return false;
    *credit -= cost;
    return true;
}

inline bool baseline_take(struct source *source, const struct policy *policy, float cost) {
    if (is_taken_as_it_comes(source))
        return true;
    if (source->calm_spent + cost > burst_of(source, policy))
        return take_credit(&source->backlog_credit, cost) || take_credit(&source->job_credit, cost);
    source->calm_spent += cost;
    return true;
}

inline bool baseline_take_easily(struct source *source, const struct policy *policy) {
    if (source->calm_spent + 1 > policy->min_burst * (1 - source->distrust))
        return false;
    if (!is_taken_as_it_comes(source))
        source->calm_spent++;
    return true;
}

void baseline_take_all(struct source *source, const struct policy *policy, float events) {
    if (is_taken_as_it_comes(source))
        return;
    float taken = clamp(burst_of(source, policy) - source->calm_spent, 0, events);
    source->calm_spent += taken;
    float owed = smaller(events - taken, source->backlog_credit);
    source->backlog_credit -= owed;
    source->job_credit = larger(0, source->job_credit - (events - taken - owed));
}

/* Many threads may borrow, and a source that nears its limit is judged event by event. */
uint32_t baseline_lendable(const struct source *source, const struct policy *policy) {
    float room = burst_of(source, policy) * 0.4F - source->calm_spent;
    return is_taken_as_it_comes(source) ? UINT32_MAX : (uint32_t)clamp(room / 4, 0, 1e6F);
}

void baseline_lend(struct source *source, uint32_t events) {
    source->lent += events;
    source->calm_spent += (float)events;
}

void baseline_take_back(struct source *source, uint32_t events) {
    source->lent = greater(0, source->lent - events);
    source->calm_spent = larger(0, source->calm_spent - (float)events);
}

static float lent_by(const struct source *source, const struct policy *policy) {
    return policy->quota.rate <= 0 && source->flags & SOURCE_CLASSIFIED ? (float)source->lent : 0;
}

inline bool baseline_needs_loans(const struct source *source, const struct policy *policy,
                                 float cost) {
    return lent_by(source, policy) > 0 && source->calm_spent + cost > burst_of(source, policy);
}

bool baseline_has_spare(const struct source *source, const struct policy *policy) {
    return source->calm_spent - lent_by(source, policy) < burst_of(source, policy) / 2;
}

bool baseline_take_protected(struct source *source, const struct policy *policy) {
    if (source->protected_spent + 1 > 2 * policy->protected_rate)
        return false;
    source->protected_spent++;
    return true;
}

void baseline_refill(struct source *source, const struct policy *policy, float elapsed) {
    float spent = source->calm_spent;
    if (source->storm) /* the burst shrinks with reputation, and must not leave a debt */
        spent = smaller(spent, burst_of(source, policy));
    source->calm_spent =
        larger(lent_by(source, policy), spent - baseline_ceiling(source, policy) * elapsed);
    source->protected_spent = larger(0, source->protected_spent - policy->protected_rate * elapsed);
}

static float job_allowance(const struct policy *policy, float size) {
    return smaller(CREDIT_MARGIN * size, LARGEST_JOB_IN_BURSTS * policy->min_burst);
}

float baseline_backlog_rate(const struct source *source) {
    return source->active_seconds >= STEADY_SECONDS
               ? smaller(source->baseline, source_trend(source))
               : 0;
}

/* After a silence, a steady source may send what it would have sent meanwhile. One that has only
 * shown a burst, such as a boot log or a job, may send such a burst again. */
static void credit_silence(struct source *source, const struct policy *policy,
                           struct window window) {
    if (window.rate <= baseline_ceiling(source, policy))
        source->backlog_credit *= decay((window.seconds - window.silence) / 10 + 0.1F);
    if (window.silence < 2 * policy->window)
        return;
    float owed = baseline_backlog_rate(source) * smaller(window.silence, LONGEST_BACKLOG);
    float shown = source->baseline * source->learned + window.rate * window.seconds;
    if (owed <= 0 && source->learned < LEARNING_SECONDS) {
        owed = window.silence <= LONGEST_BATCH_GAP ? shown : 0;
        if (window.silence > LONGEST_BATCH_GAP)
            source->job_size =
                larger(source->job_size, job_allowance(policy, shown) - policy->min_burst);
    }
    source->backlog_credit = larger(source->backlog_credit, CREDIT_MARGIN * owed);
}

static void note_activity(struct source *source, struct window window) {
    float active = source->active_seconds + larger(1, smaller(window.seconds, LONGEST_ACTIVE_GAP));
    if (window.silence <= LONGEST_BATCH_GAP)
        source->active_seconds = (uint8_t)smaller(active, UINT8_MAX);
}

static void refill_job_credit(struct source *source, float elapsed) {
    if (source->job_size <= 0)
        return;
    if (elapsed > 60) /* shorter steps would be lost to rounding */
        source->job_size *= halved(elapsed, JOB_HALF_LIFE);
    float refill = source->job_size * elapsed / JOB_REFILL_SECONDS;
    source->job_credit = smaller(source->job_size, source->job_credit + refill);
}

/* The plain mean: an average that favoured recent windows would learn a boot burst as the rate. */
static void learn_first_minute(struct source *source, struct window window) {
    float sent = source->baseline * source->learned + window.rate * window.seconds;
    source->learned = smaller(source->learned + window.seconds, LEARNING_SECONDS);
    source->baseline = sent / source->learned;
}

static void follow_recent_rate(struct source *source, const struct policy *policy,
                               struct window window) {
    float target = smaller(source->recent, window.rate);
    if (target > source->baseline) {
        float scale = larger(source->baseline, policy->min_rate / policy->storm_ratio);
        float most = source->baseline + scale * LN2 * window.seconds / DOUBLING_SECONDS;
        source->baseline = smaller(target, most);
    } else if (source->recent < source->baseline) {
        float least = source->baseline * halved(window.seconds, HALVING_SECONDS);
        source->baseline = larger(source->recent, least);
    }
}

static bool is_flood(const struct source *source, const struct policy *policy, float rate) {
    if (!policy->adaptive || is_taken_as_it_comes(source))
        return false;
    float ceiling = baseline_ceiling(source, policy);
    /* A lasting step that is not far above the ceiling is slowly accepted. */
    return rate > (source->flags & SOURCE_KNOWN ? 2 * ceiling : ceiling);
}

void baseline_learn(struct source *source, const struct policy *policy, struct window window) {
    note_activity(source, window);
    credit_silence(source, policy, window);
    if (window.silence > LONGEST_BATCH_GAP)
        source->active_seconds = 0;
    refill_job_credit(source, window.seconds);

    bool storm_is_fading =
        source->storm && !window.is_cleansed && window.rate <= baseline_ceiling(source, policy);
    if (window.teaches_nothing || storm_is_fading || is_flood(source, policy, window.rate)) {
        source->recent = window.rate;
        source->flags |= SOURCE_ASTRAY;
        return;
    }
    source->recent = source_trend(source);
    source->flags &= ~SOURCE_ASTRAY;
    float weight = window.seconds / (window.seconds + policy->smoothing);
    source->recent += (source->learned > 0 ? weight : 1) * (window.rate - source->recent);
    if (source->learned < LEARNING_SECONDS)
        learn_first_minute(source, window);
    else
        follow_recent_rate(source, policy, window);
}

void baseline_review(struct source *source, struct window window, bool crowded) {
    if (source->flags & SOURCE_KNOWN || source->learned < LEARNING_SECONDS)
        return;
    bool kept_sending = window.silence <= LONGEST_PROBATION_GAP;
    source->learned = kept_sending ? source->learned + window.seconds : LEARNING_SECONDS;
    if (!crowded || !source_is_stranger(source) || source->learned >= CROWDED_PROBATION)
        source->flags |= SOURCE_KNOWN;
}

void baseline_accept(struct source *source, float rate) {
    source->baseline = larger(source->baseline, rate);
    source->recent = rate;
    source->learned = LEARNING_SECONDS;
    source->distrust = 0;
    source->calm_spent = source->excitement = 0;
    source->flags =
        (source->flags & ~SOURCE_WATCHED) | SOURCE_KNOWN | SOURCE_ACCEPTED | SOURCE_ASTRAY;
}

void baseline_remember_storm(struct source *source, const struct policy *policy, float size,
                             float duration) {
    float largest = LARGEST_JOB_IN_BURSTS * policy->min_burst;
    bool may_be_job = duration <= LONGEST_JOB && size <= largest;
    float whole = size + policy->min_burst + source->job_size;
    source->job_size = may_be_job ? job_allowance(policy, whole) : 0;
    source->job_credit = 0;
}
