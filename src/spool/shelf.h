/* Deferred events on disk, in a queue for each source and reason, so that none waits for another.
 *
 * All queues share one journal, of which each block belongs to one queue. Which blocks those are is
 * kept in memory, and found again by reading the journal. A ledger beside each segment says which
 * events have left. Only the spool's writer uses a shelf. */
#pragma once

#include "spool/spool.h"

/* What the shelf asks of its owner. */
struct shelf_user {
    /* For each event and mark that is found on opening. */
    void (*found)(const struct event *event, void *context);
    /* Gets the head of one queue, and returns how many of those events it took. */
    size_t (*take)(struct event *events, size_t count, void *context);
    /* For events in a damaged block. */
    void (*lost)(struct text source, enum weir_reason reason, uint64_t count, void *context);
    /* Whether what was taken by that time would survive a crash. Until then the shelf keeps it. */
    bool (*is_safe)(weir_time taken, void *context);
    /* After each round. */
    void (*set_room)(bool has_room, void *context);
    void *context;
};

struct shelf;

struct shelf *shelf_open(struct spool *spool, const char *pipeline_directory,
                         struct shelf_user user);

/* Unless all that was taken is safe, the latest of it is found again on opening. Returns how many
 * events are lost, since the disk never took them. */
uint64_t shelf_close(struct shelf *shelf, bool is_all_safe);

/* Takes the block's deferred events, and adds the others to `rest`. What the disk refuses stays in
 * memory. */
bool shelf_add(struct shelf *shelf, const struct block *block, struct block *rest, GError **error);

/* For any thread. Paced events keep coming when there is no room, since none may overtake those
 * that wait. This says that they have also used up the memory. */
bool shelf_is_full(const struct shelf *shelf);

struct shelf_round {
    bool is_hungry; /* newer events should not wait to be added */
    weir_time next; /* when to ask again; INT64_MAX if the shelf is empty */
};

/* Offers the head of each queue that is due. */
struct shelf_round shelf_offer(struct shelf *shelf, weir_time now);

bool shelf_sync(struct shelf *shelf, GError **error);
