/* One pipeline's share of the disk: the rejected events, the deferred ones, and a backlog for each
 * lane of each output, under one size limit. Rejected events give way, oldest first.
 *
 * Only one thread writes; spool_usage is for any. */
#pragma once

#include "spool/journal.h"

struct spool_usage {
    uint64_t bytes;
    uint64_t evicted_events;
};

struct spool;

struct spool *spool_open(const char *directory, size_t max_size);
void spool_close(struct spool *spool);
size_t spool_max_size(const struct spool *spool);
void spool_set_size(struct spool *spool, size_t max_size);

/* For a writer that is falling behind: trades room for time. */
void spool_set_haste(struct spool *spool, bool in_haste);

/* How large blocks should grow, given the size limit. */
size_t spool_block_size(size_t max_size);

/* Where there is no room even then, the block itself counts as evicted. */
bool spool_store_rejected(struct spool *spool, const struct block *block, GError **error);
bool spool_sync_rejected(struct spool *spool, GError **error);
void spool_count_evicted(struct spool *spool, uint64_t events);

struct spool_usage spool_usage(const struct spool *spool);

/* For backlog.c and shelf.c: journals that share the limit. */
void spool_open_journal(struct spool *spool, struct journal *journal, const char *directory,
                        uint64_t after);
bool spool_append(struct spool *spool, struct journal *journal, const struct block *block,
                  GError **error);

/* Where things are, below a pipeline's directory. */
char *spool_rejected_directory(const char *directory);
char *spool_deferred_directory(const char *directory);
char *spool_waiting_directory(const char *directory);
char *spool_lane_directory(const char *directory, const char *output, enum weir_lane lane);
char *spool_unconfirmed_path(const char *directory, const char *output);

bool spool_has_backlog(const char *directory, const char *output);
