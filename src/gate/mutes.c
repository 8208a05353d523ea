#include "gate/mutes_state.h"

#include "base/check.h"
#include "base/hash.h"
#include "gate/muted_alarms.h"
#include "gate/state.h"

enum { TEXTS_WORTH_GRAMS = 4 }; /* fewer are searched for faster one by one */

struct mutes *mutes_new(struct gate *gate) {
    struct mutes *mutes = g_new0(struct mutes, 1);
    mutes->gate = gate;
    mutes->alarms = muted_alarms_new();
    mutes->edition = hash_new_secret();
    /* In a flood, some reader always has the lock. */
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&mutes->lock, &attributes);
    pthread_rwlockattr_destroy(&attributes);
    return mutes;
}

void mutes_free(struct mutes *mutes) {
    for (size_t i = 0; i < mutes->count; i++)
        mute_free(mutes->list[i]);
    grams_free(mutes->grams);
    muted_alarms_free(mutes->alarms);
    pthread_rwlock_destroy(&mutes->lock);
    g_free(mutes);
}

struct mutes *gate_mutes(struct gate *gate) {
    return gate->mutes;
}

struct muted_alarms *mutes_alarms(const struct mutes *mutes) {
    return mutes->alarms;
}

size_t mutes_count(const struct mutes *mutes) {
    return mutes->count;
}

struct mute *mutes_at(const struct mutes *mutes, size_t index) {
    return mutes->list[index];
}

static bool has_literal_text(const struct mute *mute) {
    return mute->text && !pattern_is_regular_expression(mute->terms.text) &&
           strlen(mute->terms.text) >= GRAM_SIZE;
}

/* Needs the lock for writing. */
static void note_change(struct mutes *mutes) {
    mutes->edition++;
    mutes->with_source = mutes->with_kind = mutes->with_rate = mutes->in_grams = 0;
    grams_free(mutes->grams);
    mutes->grams = grams_new();
    for (size_t i = 0; i < mutes->count; i++) {
        const struct mute *mute = mutes->list[i];
        mutes->with_source |= (mute_set)(mute->terms.source != NULL) << i;
        mutes->with_kind |= (mute_set)(mute->kind != NULL) << i;
        mutes->with_rate |= (mute_set)(mute->terms.rate > 0) << i;
        mutes->in_grams |= (mute_set)has_literal_text(mute) << i;
        if (has_literal_text(mute))
            grams_add(mutes->grams, text_of(mute->terms.text), i);
    }
    if (__builtin_popcountll(mutes->in_grams) < TEXTS_WORTH_GRAMS)
        mutes->in_grams = 0;
}

void mutes_add(struct mutes *mutes, struct mute *mute) {
    if (!CHECK(mutes->count < MOST_MUTES)) {
        mute_free(mute);
        return;
    }
    pthread_rwlock_wrlock(&mutes->lock);
    mutes->list[mutes->count++] = mute;
    note_change(mutes);
    pthread_rwlock_unlock(&mutes->lock);
}

struct mute *mutes_remove(struct mutes *mutes, size_t index) {
    pthread_rwlock_wrlock(&mutes->lock);
    struct mute *mute = mutes->list[index];
    for (size_t i = index + 1; i < mutes->count; i++)
        mutes->list[i - 1] = mutes->list[i];
    mutes->count--;
    note_change(mutes);
    pthread_rwlock_unlock(&mutes->lock);
    return mute;
}
