#include "spool/spool.h"

#include "spool/source_index.h"

#include <errno.h>

enum { KIB = 1024, SEGMENTS_IN_SPOOL = 16 };

struct spool {
    size_t max_size;
    _Atomic uint64_t bytes;
    _Atomic uint64_t evicted_events;
    struct journal rejected;
    struct buffer packed;
    bool in_haste;
};

char *spool_rejected_directory(const char *directory) {
    return g_build_filename(directory, "rejected", NULL);
}

char *spool_deferred_directory(const char *directory) {
    return g_build_filename(directory, "deferred", NULL);
}

char *spool_waiting_directory(const char *directory) {
    return g_build_filename(directory, "waiting", NULL);
}

char *spool_lane_directory(const char *directory, const char *output, enum weir_lane lane) {
    static const char *const names[WEIR_LANES] = {"priority", "priority-flood", "ordinary"};
    g_autofree char *waiting = spool_waiting_directory(directory);
    return g_build_filename(waiting, output, names[lane], NULL);
}

char *spool_unconfirmed_path(const char *directory, const char *output) {
    g_autofree char *waiting = spool_waiting_directory(directory);
    return g_build_filename(waiting, output, "unconfirmed", NULL);
}

bool spool_has_backlog(const char *directory, const char *output) {
    g_autofree char *unconfirmed = spool_unconfirmed_path(directory, output);
    bool found = g_file_test(unconfirmed, G_FILE_TEST_EXISTS);
    for (size_t lane = 0; lane < WEIR_LANES; lane++) {
        g_autofree char *lane_directory = spool_lane_directory(directory, output, lane);
        g_autoptr(GArray) numbers = segment_numbers(lane_directory);
        found |= numbers->len > 0;
    }
    return found;
}

size_t spool_block_size(size_t max_size) {
    return CLAMP(max_size / SEGMENTS_IN_SPOOL, (size_t)4 * KIB, (size_t)240 * KIB);
}

static size_t segment_size_of(const struct spool *spool) {
    return MIN(spool->max_size / SEGMENTS_IN_SPOOL, (size_t)64 * KIB * KIB);
}

void spool_open_journal(struct spool *spool, struct journal *journal, const char *directory,
                        uint64_t after) {
    journal_open(journal, directory, segment_size_of(spool), after, &spool->bytes);
}

struct spool *spool_open(const char *directory, size_t max_size) {
    struct spool *spool = g_new0(struct spool, 1);
    spool->max_size = max_size;
    g_autofree char *rejected = spool_rejected_directory(directory);
    spool_open_journal(spool, &spool->rejected, rejected, 0);
    return spool;
}

size_t spool_max_size(const struct spool *spool) {
    return spool->max_size;
}

void spool_set_size(struct spool *spool, size_t max_size) {
    spool->max_size = max_size;
    spool->rejected.segment_size = segment_size_of(spool);
}

void spool_set_haste(struct spool *spool, bool in_haste) {
    spool->in_haste = in_haste;
}

void spool_close(struct spool *spool) {
    journal_close(&spool->rejected);
    buffer_free(&spool->packed);
    g_free(spool);
}

void spool_count_evicted(struct spool *spool, uint64_t events) {
    spool->evicted_events += events;
}

static bool evict_oldest(struct spool *spool) {
    struct journal *rejected = &spool->rejected;
    if (journal_is_empty(rejected))
        return false;
    spool_count_evicted(spool, journal_count_events(rejected, journal_first(rejected), 0));
    journal_drop_first(rejected);
    return true;
}

/* A failed write leaves the segment that was started for it, and evicting that frees nothing. */
static bool has_only_an_empty_segment(const struct journal *journal) {
    return journal->numbers->len == 1 && journal->fd >= 0 && !journal->end;
}

bool spool_append(struct spool *spool, struct journal *journal, const struct block *block,
                  GError **error) {
    segment_pack(block, spool->in_haste, &spool->packed);
    bool could_fit = spool->packed.size <= spool->max_size;
    while (spool->bytes + spool->packed.size > spool->max_size)
        if (!could_fit || !evict_oldest(spool))
            return fail(error, "the spool is full; raise spool.max_size");
    for (;;) {
        g_autoptr(GError) cause = NULL;
        if (journal_append(journal, &spool->packed, &cause))
            return true;
        /* The disk may fill before the limit is reached. */
        if ((errno != ENOSPC && errno != EDQUOT) || has_only_an_empty_segment(&spool->rejected) ||
            !evict_oldest(spool))
            return fail(error, "%s", cause->message);
    }
}

bool spool_store_rejected(struct spool *spool, const struct block *block, GError **error) {
    struct journal *journal = &spool->rejected;
    if (!spool_append(spool, journal, block, error)) {
        spool_count_evicted(spool, block->summary.events);
        return false;
    }
    size_t listed = source_index_add(journal->directory, journal->last_number, block,
                                     journal->last_offset, journal->end);
    journal->bytes += listed;
    spool->bytes += listed;
    return true;
}

bool spool_sync_rejected(struct spool *spool, GError **error) {
    return journal_sync(&spool->rejected, error);
}

struct spool_usage spool_usage(const struct spool *spool) {
    return (struct spool_usage){spool->bytes, spool->evicted_events};
}
