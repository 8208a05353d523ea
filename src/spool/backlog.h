/* Events on disk that wait for one lane of one output: a journal, and a cursor into it. It serves
 * one thread at a time, and backlog_push only the spool's writer. */
#pragma once

#include "spool/spool.h"

/* Where delivery goes on. */
struct cursor {
    uint64_t segment;
    uint64_t offset;
    uint64_t delivered; /* events of the block there */
};

struct backlog {
    struct spool *spool;
    struct journal journal;
    struct cursor cursor;
    int cursor_fd;
    uint64_t events; /* in the blocks from the cursor on, delivered or not */
    /* Of the first block, once it has been peeked at, or pushed onto an empty backlog. */
    off_t first_end;
    uint64_t first_events;
};

/* Zeroed if the directory has none. */
struct cursor cursor_read(const char *directory);

void backlog_open(struct backlog *backlog, struct spool *spool, const char *directory);
void backlog_close(struct backlog *backlog);

bool backlog_push(struct backlog *backlog, const struct block *block, GError **error);

/* Loads the first block, of which `cursor.delivered` events are done. Returns false if there is
 * none, and `events` is then 0: it had counted blocks that turned out to be damaged. If
 * `events` is not 0, the block cannot be opened just now. */
bool backlog_peek(struct backlog *backlog, struct block *block);
void backlog_note_delivered(struct backlog *backlog, uint64_t events);
void backlog_pop(struct backlog *backlog);
