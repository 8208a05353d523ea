/* The thread that writes a pipeline's spool, so that compression and disk never stall a reader.
 * It also serves the shelf. */
#pragma once

#include "output/output.h"
#include "spool/shelf.h"

struct keeper;

struct keeper *keeper_new(struct spool *spool, struct shelf *shelf, size_t block_size,
                          const char *pipeline, struct log *log);

/* The keeper also spills these outputs, which must last until it is stopped. */
void keeper_start(struct keeper *keeper, struct output *const *outputs, size_t output_count);
void keeper_stop(struct keeper *keeper);

/* Writes what is left. */
void keeper_free(struct keeper *keeper);

/* Queues rejected events for the disk. Returns false while the disk is behind. Far behind, events
 * whose sender cannot wait are counted as evicted. */
bool keeper_store(struct keeper *keeper, const struct event *const *events, size_t count,
                  bool can_wait);
/* The same for held events, of which none is dropped. */
enum keeper_load { KEEPING_UP, KEEPER_BEHIND, KEEPER_FAR_BEHIND };
enum keeper_load keeper_hold(struct keeper *keeper, const struct event *const *events,
                             size_t count);
void keeper_wake(struct keeper *keeper);

/* Returns once the rejected events so far are in the spool's files. */
void keeper_flush(struct keeper *keeper);

/* The same, but synced. Returns at once while the keeper is stopped. */
void keeper_sync(struct keeper *keeper);

/* For the rejected events that the receipt covers: has them synced, and says how far that is. */
enum custody keeper_secure(struct keeper *keeper, struct receipt receipt);
bool keeper_has_lost_since(const struct keeper *keeper, weir_time since);

/* False while senders that can wait must do so, or their events would fill the memory. */
bool keeper_is_ready(const struct keeper *keeper);

bool keeper_is_failing(const struct keeper *keeper);
