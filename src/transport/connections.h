/* The connections that one worker reads for one input: their handshakes, turns and buffers. */
#pragma once

#include "transport/transport.h"

/* Shared by an input's workers. */
struct connection_counts {
    _Atomic size_t open;
    _Atomic uint64_t refused;
};

struct connections;

/* With `ends_input`, the end of a connection is the end of the input. */
struct connections *connections_new(const struct input_site *site, const struct station *station,
                                    struct connection_counts *counts, bool ends_input);

/* For any thread. Takes over `fd`. */
void connections_add(struct connections *connections, int fd, struct sender sender);

/* The rest are for when the workers have stopped. */

/* Hangs up on the senders that are no longer allowed. */
void connections_review(struct connections *connections);

/* One read from each connection that has something within `patience_ms`; false if none has. */
bool connections_drain(struct connections *connections, int patience_ms);

void connections_free(struct connections *connections);
