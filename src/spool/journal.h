/* A directory of numbered segments that grows at one end, and is cut by whole segments. It serves
 * one thread at a time. */
#pragma once

#include "spool/segment.h"

#include <stdatomic.h>

struct journal {
    char *directory;
    GArray *numbers; /* of the segments on disk, ascending */
    uint64_t last_number;
    size_t segment_size;
    int fd; /* of the last segment while it is open for appending, else -1 */
    off_t end;
    off_t last_offset; /* of the block appended last */
    uint64_t bytes;
    uint64_t first_unsynced;       /* a segment's number; 0 if all is synced */
    uint64_t last_named;           /* the last segment whose directory entry is synced */
    _Atomic uint64_t *spool_bytes; /* shared by the journals under one size limit */
};

/* New segments are numbered above `after` and above those on disk. An old segment is never
 * appended to, since a crash may have torn its end. */
void journal_open(struct journal *journal, const char *directory, size_t segment_size,
                  uint64_t after, _Atomic uint64_t *spool_bytes);
void journal_close(struct journal *journal);

bool journal_append(struct journal *journal, struct buffer *packed, GError **error);

/* Makes all that was appended survive a loss of power. If it fails, some of that may be lost. */
bool journal_sync(struct journal *journal, GError **error);

static inline bool journal_is_empty(const struct journal *journal) {
    return !journal->numbers->len;
}

static inline uint64_t journal_first(const struct journal *journal) {
    return g_array_index(journal->numbers, uint64_t, 0);
}

/* The events in a segment from `offset` on. */
uint64_t journal_count_events(const struct journal *journal, uint64_t number, off_t offset);
void journal_drop(struct journal *journal, uint64_t number);
void journal_drop_first(struct journal *journal);
