/* One file of the spool: compressed blocks, each with its own checksums, so that damage costs only
 * the blocks that it touches. docs/spool.md gives the layout. */
#pragma once

#include "base/error.h"
#include "spool/block.h"

#include <sys/types.h>

/* Makes `packed` the stored form of the block, still to be sealed with its place in the file.
 * In haste it takes about half the time, and half as much room again. */
void segment_pack(const struct block *block, bool in_haste, struct buffer *packed);
void segment_seal(struct buffer *packed, off_t offset);

struct segment_reader {
    int fd;
    off_t offset; /* of the block that was found last */
    off_t next;
    struct block_summary summary;
    uint32_t raw_size;
    uint32_t stored_size;
    uint64_t checksum;
    uint64_t damaged_places;
    bool from_newer_weir;
    bool may_open_later; /* it failed only for want of a descriptor or memory */
    struct buffer stored;
};

bool segment_open(struct segment_reader *reader, const char *path, off_t offset);
void segment_close(struct segment_reader *reader);

/* Finds the next block with a sound header, and sets `summary`. A block that is still being
 * written counts as the end. */
bool segment_next(struct segment_reader *reader);

/* Unpacks the block that was found; false if it is damaged. */
bool segment_load(struct segment_reader *reader, struct block *block);

char *segment_path(const char *directory, uint64_t number);

/* Beside a segment: which of its events were replayed, and whose they are. */
char *segment_ledger_path(const char *directory, uint64_t number);
char *segment_index_path(const char *directory, uint64_t number);

/* The numbers of the segments in a directory, ascending. */
GArray *segment_numbers(const char *directory);
