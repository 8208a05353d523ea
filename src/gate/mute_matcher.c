#include "gate/mute_matcher.h"

#include "base/hash.h"
#include "engine/alarms.h"
#include "gate/muted_alarms.h"
#include "gate/mutes_state.h"
#include "scan/vector.h"

enum { CACHED_NAMES = 1 << 13 };

struct cached_name {
    uint64_t hash;
    mute_set matches;
};

struct mute_matcher {
    struct mutes *mutes;
    struct pattern_scratch *scratch;
    const struct docket *docket;
    mute_set matches[BATCH_EVENTS];
    uint16_t kept[BATCH_EVENTS + 1];
    uint32_t held[MOST_MUTES];              /* before the lock was taken */
    struct cached_name names[CACHED_NAMES]; /* of sources and of kinds */
};

/* ---- Matching ---- */

static struct mute *first_of(const struct mutes *mutes, mute_set set) {
    return mutes->list[lowest_bit(set)];
}

static mute_set active_at(const struct mutes *mutes, weir_time wall) {
    mute_set active = 0;
    for (size_t i = 0; i < mutes->count; i++)
        active |= (mute_set)mute_is_active(mutes->list[i], wall) << i;
    return active;
}

/* The entry that has the hash, or else one that it may take. Each has two places. */
static struct cached_name *cached_for(struct mute_matcher *matcher, uint64_t hash) {
    struct cached_name *pair = &matcher->names[hash % (CACHED_NAMES / 2) * 2];
    if (pair[0].hash == hash || pair[1].hash == hash)
        return pair + (pair[0].hash != hash);
    pair[1] = pair[0];
    return pair;
}

static mute_set match_source(struct mute_matcher *matcher, const struct event *event) {
    const struct mutes *mutes = matcher->mutes;
    uint64_t hash = hash_text(sender_name(event->sender), mutes->edition);
    hash = hash_text(event->source, hash_text(event->host, hash));
    struct cached_name *cached = cached_for(matcher, hash);
    if (cached->hash != hash) {
        struct identity identity;
        identity_init(&identity, event->source, event->host, &event->sender->address);
        *cached = (struct cached_name){hash, 0};
        for (size_t i = 0; i < mutes->count; i++)
            cached->matches |= (mute_set)mute_matches_source(mutes->list[i], &identity) << i;
    }
    return cached->matches;
}

static mute_set match_kind(struct mute_matcher *matcher, const struct event *event) {
    const struct mutes *mutes = matcher->mutes;
    uint64_t hash = hash_text(event->kind_name, ~mutes->edition);
    struct cached_name *cached = cached_for(matcher, hash);
    if (cached->hash != hash) {
        *cached = (struct cached_name){hash, 0};
        for (size_t i = 0; i < mutes->count; i++)
            cached->matches |= (mute_set)mute_matches_kind(mutes->list[i], event, matcher->scratch)
                               << i;
    }
    return cached->matches;
}

/* Those of the mutes that match its source, and match it otherwise too. */
static mute_set match_rest(struct mute_matcher *matcher, const struct event *event,
                           mute_set matches) {
    const struct mutes *mutes = matcher->mutes;
    if (matches & mutes->with_kind)
        matches &= match_kind(matcher, event);
    if (matches & mutes->in_grams) {
        mute_set possible = ~mutes->in_grams;
        grams_mark(mutes->grams, event->payload, &possible);
        matches &= possible;
    }
    for (mute_set rest = matches; rest; rest = without_lowest(rest))
        if (!mute_matches_text(first_of(matcher->mutes, rest), event, matcher->scratch))
            matches &= ~(rest & -rest);
    return matches;
}

struct mute_matcher *mute_matcher_new(struct mutes *mutes) {
    struct mute_matcher *matcher = g_new0(struct mute_matcher, 1);
    matcher->mutes = mutes;
    matcher->scratch = pattern_scratch_new();
    return matcher;
}

void mute_matcher_free(struct mute_matcher *matcher) {
    pattern_scratch_free(matcher->scratch);
    g_free(matcher);
}

static bool have_one_origin(const struct event *a, const struct event *b) {
    return a->source.data == b->source.data && a->source.size == b->source.size &&
           a->sender == b->sender && text_equal_often_same(a->host, b->host);
}

/* Returns the mutes that any event matches. */
static mute_set match_batch(struct mute_matcher *matcher, const struct batch *batch,
                            mute_set active) {
    mute_set by_source = active;
    mute_set any = 0;
    if (active & matcher->mutes->with_kind)
        batch_find_kinds(batch->events, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        const struct event *event = &batch->events[i];
        if (active & matcher->mutes->with_source && (!i || !have_one_origin(event, event - 1)))
            by_source = active & match_source(matcher, event);
        any |= matcher->matches[i] =
            by_source && event_awaits_verdict(event) ? match_rest(matcher, event, by_source) : 0;
    }
    return any;
}

/* An event that a lease could cover is no priority and has no alarm, so a mute without a rate holds
 * it, whatever came before. Returns the places of those that must be asked about. */
static const uint16_t *mute_plainly(struct mute_matcher *matcher, struct batch *batch,
                                    const uint16_t *kept) {
    const struct mutes *mutes = matcher->mutes;
    mute_set in_doubt = mutes->gate->settings->shadow ? ~(mute_set)0 : mutes->with_rate;
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        mute_set matches = matcher->matches[i];
        if (i == *kept || (matches && (matches & in_doubt || !may_be_leased(&batch->events[i])))) {
            kept += i == *kept;
            matcher->kept[count++] = i;
            continue;
        }
        for (; matches; matches = without_lowest(matches)) {
            batch->events[i].reason = WEIR_MUTED;
            matcher->held[lowest_bit(matches)]++;
        }
    }
    matcher->kept[count] = UINT16_MAX;
    return matcher->kept;
}

bool mute_matcher_begin(struct mute_matcher *matcher, struct docket *docket) {
    struct mutes *mutes = matcher->mutes;
    if (!mutes->count)
        return false;
    pthread_rwlock_rdlock(&mutes->lock);
    mute_set active = active_at(mutes, docket->batch->arrival.wall);
    if (!active || !match_batch(matcher, docket->batch, active)) {
        pthread_rwlock_unlock(&mutes->lock);
        return false;
    }
    matcher->docket = docket;
    if (docket->kept)
        docket->kept = mute_plainly(matcher, docket->batch, docket->kept);
    return true;
}

static mute_set matches_of(const struct mute_matcher *matcher, const struct event *event) {
    return matcher->matches[event - matcher->docket->batch->events];
}

bool mute_matcher_matches(const struct mute_matcher *matcher, const struct event *event) {
    return matches_of(matcher, event);
}

/* ---- Holding ---- */

/* What cannot be read might be critical. */
static bool is_priority(struct weir *engine, const struct event *event) {
    if (event->severity != WEIR_CLEARED || !event->alarm)
        return event->severity == WEIR_MAJOR || event->severity == WEIR_CRITICAL ||
               event->flags & EVENT_OPAQUE;
    struct weir_event question = question_of(event);
    const struct alarm *alarm = alarms_find(engine, &question, false);
    return alarm && (alarm->may_be_open || alarms_is_open(engine, &question));
}

static mute_set those_that_apply(const struct mutes *mutes, const struct event *event,
                                 mute_set matches) {
    if (!is_priority(mutes->gate->engine, event))
        return matches;
    for (mute_set rest = matches; rest; rest = without_lowest(rest))
        if (!first_of(mutes, rest)->terms.holds_priority)
            matches &= ~(rest & -rest);
    return matches;
}

/* An alarm is muted only if its last state is sure to follow, and in order: deferred events of it
 * might come after that. */
static bool can_follow(struct mutes *mutes, const struct event *event) {
    struct weir_event question = question_of(event);
    const struct alarm *alarm = alarms_find(mutes->gate->engine, &question, true);
    for (size_t queue = 0; alarm && queue < DEFERRAL_QUEUES; queue++)
        if (alarm->deferred[queue])
            return false;
    return alarm && (mutes->gate->settings->shadow || muted_alarms_reserve(mutes->alarms, event));
}

bool mute_matcher_holds(struct mute_matcher *matcher, const struct event *event) {
    struct mutes *mutes = matcher->mutes;
    weir_time now = event->arrival.monotonic;
    mute_set applying = those_that_apply(mutes, event, matches_of(matcher, event));
    mute_set holding = 0;
    for (mute_set rest = applying; rest; rest = without_lowest(rest))
        holding |= mute_has_room(first_of(mutes, rest), now) ? 0 : rest & -rest;
    if (holding && event->alarm && !can_follow(mutes, event))
        return false;
    for (mute_set rest = holding; rest; rest = without_lowest(rest))
        first_of(mutes, rest)->progress.held++;
    for (mute_set rest = holding ? 0 : applying; rest; rest = without_lowest(rest)) {
        mute_take_room(first_of(mutes, rest), now);
        first_of(mutes, rest)->progress.passed++;
    }
    return holding;
}

void mute_matcher_end(struct mute_matcher *matcher) {
    struct mutes *mutes = matcher->mutes;
    const struct docket *docket = matcher->docket;
    for (size_t i = 0; i < mutes->count; i++) {
        mutes->list[i]->progress.held += matcher->held[i];
        matcher->held[i] = 0;
    }
    for (size_t i = 0; i < docket->count && !mutes->gate->settings->shadow; i++)
        if (docket->verdicts[i].reason == WEIR_MUTED && docket->inquiry->events[i]->alarm)
            muted_alarms_keep(mutes->alarms, docket->inquiry->events[i]);
    pthread_rwlock_unlock(&mutes->lock);
}

bool mute_matcher_covers(struct mute_matcher *matcher, const struct event *event, weir_time wall) {
    const struct mutes *mutes = matcher->mutes;
    mute_set by_source = active_at(mutes, wall) & match_source(matcher, event);
    return those_that_apply(mutes, event, match_rest(matcher, event, by_source));
}
