/* Puts parts back into datagrams: as they came if none is missing, and otherwise anew. */
#pragma once

#include "base/message.h"
#include "format/flow/output/ledger.h"
#include "format/flow/output/streams.h"

/* `ledger` is NULL unless counters are rescaled. */
void pack_events(struct streams *streams, struct ledger *ledger, const struct event *const *events,
                 size_t count, struct wire *wire);
