/* What was last written to a connection, so that it can be written again if the connection dies.
 * A stream does not say what the other end has read. It serves one thread at a time. */
#pragma once

#include "base/error.h"
#include "transport/transport.h"

/* Starts zeroed. */
struct tail {
    GQueue written;
    GQueue repeats; /* still to be written again, before anything else */
    GQueue spares;  /* emptied, but with their pages still there */
    size_t bytes;   /* of `written` */
    size_t partial; /* bytes written after those, of a frame that was not finished */
    uint64_t repeat_events;
    unsigned resets_in_a_row;
};

/* Takes the frames that were sent, and clears the wire. */
void tail_keep(struct tail *tail, struct wire *wire, struct sink *sink);

/* For a connection that has ended: makes repeats of the frames within its last `size` bytes, or
 * after a reset of all that are kept. */
void tail_end(struct tail *tail, size_t size, bool was_reset);

/* NULL if there is none. Once it has been sent, tail_finish_repeat returns its events. */
struct wire *tail_next_repeat(const struct tail *tail);
uint64_t tail_finish_repeat(struct tail *tail, struct sink *sink);

/* For a file that has ended: a frame that it took only in part goes again whole. */
void tail_rewind_repeat(struct tail *tail);

/* The file holds the repeats, and is removed when there are none. */
bool tail_save(const struct tail *tail, const char *path, GError **error);
bool tail_load(struct tail *tail, const char *path, GError **error);

void tail_free(struct tail *tail);
