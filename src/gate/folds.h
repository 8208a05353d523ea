/* Folding: after an alarm's first event, its repeats and flaps are held back and counted. */
#pragma once

#include "base/event.h"

struct folds;

struct folds *folds_new(weir_time window, uint64_t secret);
void folds_free(struct folds *folds);

/* Call for an event that is forwarded. Only alarms and events above info open a fold, and none
 * does while the table is full. */
void folds_open(struct folds *folds, const struct event *event);

/* Whether the event repeats an open fold, which then keeps it as its latest. */
bool folds_absorb(struct folds *folds, const struct event *event);

/* Call for an event that is deferred. Its fold takes no more, since the final event of a fold is
 * sent at once, and would overtake this one. */
void folds_end(struct folds *folds, const struct event *event);

bool folds_are_closed(const struct folds *folds);

/* `state_changed`: the final event's severity is not the one that was last forwarded. */
typedef void fold_report(struct event *final, uint64_t count, bool state_changed, void *context);

/* Reports and closes the folds that have been quiet for the window, or all of them; reports the
 * others once a minute. */
void folds_report(struct folds *folds, weir_time now, bool all, fold_report *report, void *context);
