/* Events packed one after another: how they wait in memory and, compressed, on disk. */
#pragma once

#include "base/buffer.h"
#include "base/event.h"

/* Lets a reader skip a block without unpacking it. */
struct block_summary {
    uint32_t events;
    uint32_t reasons; /* a bit for each */
    weir_time first_wall;
    weir_time last_wall;
};

struct block {
    struct buffer records;
    struct block_summary summary;
    weir_time born; /* monotonic: none of its events was queued before this */
    bool has_tags;
    GList link;
};

/* An event unpacked from a block, into which its texts point. */
struct record {
    struct event event;
    struct sender sender;
    struct text tags[EVENT_TAGS];
    char policy[UINT8_MAX + 1];
};

struct block *block_new(void);
void block_free(struct block *block);
void block_clear(struct block *block);
void block_add(struct block *block, const struct event *event);

/* Takes the next record from `*rest`; false at the end. `record` must start zeroed, and can then
 * be used again. */
bool block_next(struct text *rest, struct record *record);

/* Moves past the records with the source, host and sender of an event that block_next gave, as long
 * as none has an alarm. */
void block_skip_alike(struct text *rest, const struct event *event);

/* Blocks in order, the last of which is being filled. It has no lock of its own. */
struct block_queue {
    GQueue blocks;
    GQueue spare; /* emptied blocks, whose pages are still warm */
    size_t block_size;
    size_t bytes;
};

void block_queue_add(struct block_queue *queue, const struct event *event);
struct block *block_queue_first(const struct block_queue *queue);
struct block *block_queue_take(struct block_queue *queue);
void block_queue_put_back(struct block_queue *queue, struct block *block);
void block_queue_recycle(struct block_queue *queue, struct block *block);
void block_queue_destroy(struct block_queue *queue);
