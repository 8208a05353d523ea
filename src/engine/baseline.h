/* Learns a source's normal rate, and derives from it how much the source may send. */
#pragma once

#include "engine/policy.h"
#include "engine/source.h"

#define LEARNING_SECONDS 60.0F
enum { STEADY_SECONDS = 45 }; /* of activity, after which a source is trusted with a backlog */

/* One closed window of a source's traffic. */
struct window {
    float seconds;
    float silence; /* at its end */
    float rate;
    bool teaches_nothing;
    bool is_cleansed; /* its rate leaves out the flood, so it teaches even in a storm */
};

/* The rate that the source may keep up. */
float baseline_ceiling(const struct source *source, const struct policy *policy);

/* The rate at which a backlog would build up if the source were cut off now. */
float baseline_backlog_rate(const struct source *source);

/* Takes `cost` from the source's burst or credits; false when they are spent. */
bool baseline_take(struct source *source, const struct policy *policy, float cost);
/* A short cut to the same for one event, which says false wherever that takes more thought. */
bool baseline_take_easily(struct source *source, const struct policy *policy);
/* For many events at once: takes as many as there is room for. */
void baseline_take_all(struct source *source, const struct policy *policy, float events);
/* How much of the burst one lease may have; UINT32_MAX while the source's events cost nothing. */
uint32_t baseline_lendable(const struct source *source, const struct policy *policy);
/* For a source without a quota. What is lent is not refilled until it is taken back. */
void baseline_lend(struct source *source, uint32_t events);
void baseline_take_back(struct source *source, uint32_t events);
/* Whether the burst has no room for that cost while a part of it is lent. */
bool baseline_needs_loans(const struct source *source, const struct policy *policy, float cost);
/* Whether more than half of the burst is left. */
bool baseline_has_spare(const struct source *source, const struct policy *policy);
bool baseline_take_protected(struct source *source, const struct policy *policy);
void baseline_refill(struct source *source, const struct policy *policy, float elapsed);

void baseline_learn(struct source *source, const struct policy *policy, struct window window);

/* Ends a stranger's probation once it has lasted; `crowded` asks for longer. */
void baseline_review(struct source *source, struct window window, bool crowded);

/* Takes `rate` as normal at once, if it is above the baseline. */
void baseline_accept(struct source *source, float rate);

/* A small, short storm may be a recurring job, and earns credit for its next run. */
void baseline_remember_storm(struct source *source, const struct policy *policy, float size,
                             float duration);
