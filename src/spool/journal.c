#include "spool/journal.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

/* With its index. */
static uint64_t size_of_segment(const char *directory, uint64_t number) {
    g_autofree char *path = segment_path(directory, number);
    g_autofree char *index = segment_index_path(directory, number);
    return size_of(path) + size_of(index);
}

static void remove_companions(const char *directory, uint64_t number) {
    g_autofree char *ledger = segment_ledger_path(directory, number);
    g_autofree char *index = segment_index_path(directory, number);
    unlink(ledger);
    unlink(index);
}

void journal_open(struct journal *journal, const char *directory, size_t segment_size,
                  uint64_t after, _Atomic uint64_t *spool_bytes) {
    *journal = (struct journal){.directory = g_strdup(directory),
                                .numbers = segment_numbers(directory),
                                .last_number = after,
                                .segment_size = segment_size,
                                .fd = -1,
                                .spool_bytes = spool_bytes};
    for (size_t i = 0; i < journal->numbers->len; i++) {
        uint64_t number = g_array_index(journal->numbers, uint64_t, i);
        journal->bytes += size_of_segment(directory, number);
        journal->last_number = MAX(journal->last_number, number);
    }
    *spool_bytes += journal->bytes;
}

static void close_segment(struct journal *journal) {
    if (journal->fd >= 0)
        close(journal->fd);
    journal->fd = -1;
}

/* What has been dropped meanwhile needs no syncing. */
static bool sync_path(const char *path, GError **error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = fd >= 0 ? fsync(fd) == 0 : errno == ENOENT;
    if (!synced)
        fail_errno(error, "cannot sync %s", path);
    if (fd >= 0)
        close(fd);
    return synced;
}

static bool sync_segment(const struct journal *journal, uint64_t number, GError **error) {
    if (number == journal->last_number && journal->fd >= 0)
        return fdatasync(journal->fd) == 0 ||
               fail_errno(error, "cannot sync in %s", journal->directory);
    g_autofree char *path = segment_path(journal->directory, number);
    return sync_path(path, error);
}

bool journal_sync(struct journal *journal, GError **error) {
    uint64_t first = journal->first_unsynced;
    journal->first_unsynced = 0;
    if (!first || journal_is_empty(journal))
        return true;
    for (first = MAX(first, journal_first(journal)); first <= journal->last_number; first++)
        if (!sync_segment(journal, first, error))
            return false;
    if (journal->last_named != journal->last_number && !sync_path(journal->directory, error))
        return false;
    journal->last_named = journal->last_number;
    return true;
}

void journal_close(struct journal *journal) {
    journal_sync(journal, NULL);
    close_segment(journal);
    g_array_unref(journal->numbers);
    g_free(journal->directory);
}

static bool start_segment(struct journal *journal, GError **error) {
    close_segment(journal);
    if (!make_private_directory(journal->directory, error))
        return false;
    g_autofree char *path = segment_path(journal->directory, ++journal->last_number);
    /* A crash may have left them from an earlier segment of this number. */
    remove_companions(journal->directory, journal->last_number);
    journal->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (journal->fd < 0)
        return fail_errno(error, "cannot create %s", path);
    journal->end = 0;
    g_array_append_val(journal->numbers, journal->last_number);
    return true;
}

/* A flood would otherwise fill the page cache, at the cost of everything else on the machine, and
 * fresh pages are far dearer to write into than recycled ones. */
static void release_written_pages(const struct journal *journal, off_t previous_end) {
    const off_t window = (off_t)2 * 1024 * 1024;
    off_t finished = journal->end / window * window;
    if (finished <= previous_end)
        return;
    sync_file_range(journal->fd, finished - window, window, SYNC_FILE_RANGE_WRITE);
    if (finished > 2 * window)
        posix_fadvise(journal->fd, 0, finished - 2 * window, POSIX_FADV_DONTNEED);
}

bool journal_append(struct journal *journal, struct buffer *packed, GError **error) {
    bool needs_segment = journal->fd < 0 || (size_t)journal->end >= journal->segment_size;
    if (needs_segment && !start_segment(journal, error))
        return false;
    segment_seal(packed, journal->end);
    errno = ENOSPC; /* the cause of a short write, which sets none */
    if (pwrite(journal->fd, packed->data, packed->size, journal->end) != (ssize_t)packed->size) {
        fail_errno(error, "cannot write in %s", journal->directory);
        if (ftruncate(journal->fd, journal->end) < 0)
            close_segment(journal);
        return false;
    }
    journal->last_offset = journal->end;
    journal->end += (off_t)packed->size;
    journal->bytes += packed->size;
    release_written_pages(journal, journal->end - (off_t)packed->size);
    if (!journal->first_unsynced)
        journal->first_unsynced = journal->last_number;
    *journal->spool_bytes += packed->size;
    return true;
}

uint64_t journal_count_events(const struct journal *journal, uint64_t number, off_t offset) {
    g_autofree char *path = segment_path(journal->directory, number);
    struct segment_reader reader;
    uint64_t events = 0;
    if (segment_open(&reader, path, offset))
        while (segment_next(&reader))
            events += reader.summary.events;
    segment_close(&reader);
    return events;
}

void journal_drop(struct journal *journal, uint64_t number) {
    g_autofree char *path = segment_path(journal->directory, number);
    if (number == journal->last_number)
        close_segment(journal);
    uint64_t size = size_of_segment(journal->directory, number);
    size = MIN(size, journal->bytes);
    journal->bytes -= size;
    *journal->spool_bytes -= size;
    unlink(path);
    remove_companions(journal->directory, number);
    size_t index = 0;
    while (g_array_index(journal->numbers, uint64_t, index) != number)
        index++;
    g_array_remove_index(journal->numbers, index);
}

void journal_drop_first(struct journal *journal) {
    journal_drop(journal, journal_first(journal));
}
