/* Remembers which rejected events were replayed, so that none is sent twice, whatever the
 * selection and however often a replay is interrupted. One replay at a time may hold it. */
#pragma once

#include "base/error.h"
#include "spool/browse.h"

struct replay_ledger;

struct replay_ledger *replay_ledger_open(const char *pipeline_directory, GError **error);
/* For another directory of segments, without the lock. */
struct replay_ledger *replay_ledger_in(const char *directory);
void replay_ledger_close(struct replay_ledger *ledger);

/* Fastest for places in ascending order. */
bool replay_ledger_has(struct replay_ledger *ledger, struct place place);

bool replay_ledger_add_run(struct replay_ledger *ledger, struct place first, uint64_t count,
                           GError **error);

/* Takes places in ascending order. */
bool replay_ledger_add(struct replay_ledger *ledger, const struct place *places, size_t count,
                       GError **error);
