/* Rescaling for one output. The packets and bytes of suppressed records are owed, and are added to
 * the next records that pass from the same exporter to the same prefix. Carrying the sums keeps
 * the totals exact, where weighting a sample would be at the mercy of a few large flows. */
#pragma once

#include "format/flow/parts/context.h"
#include "format/flow/wire/prefix.h"

struct ledger;

struct ledger *ledger_new(const struct prefixes *prefixes);
void ledger_free(struct ledger *ledger);

/* Call about once a second. */
void ledger_tick(struct ledger *ledger);

/* The functions below need the lock. */
struct ledger *ledger_lock(struct ledger *ledger);
void ledger_unlock(struct ledger *ledger);

void ledger_owe(struct ledger *ledger, const struct event *event, const struct flow *flow);

/* Announces the events that will be paid next, so that they share what is owed evenly. */
void ledger_expect(struct ledger *ledger, const struct event *const *events, size_t count);

/* Raises the counters in `record`, which is a padded copy of the event's payload. */
void ledger_pay(struct ledger *ledger, const struct event *event, const struct context *context,
                char *record);
