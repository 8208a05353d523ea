/* A segment's ledger is a list of runs of events; the format's version is in its file name. */
#include "spool/replay_ledger.h"

#include "base/hash.h"
#include "spool/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct run {
    uint64_t offset;
    uint32_t first;
    uint32_t count;
    uint64_t checksum;
};

struct replay_ledger {
    char *directory;
    int lock;
    uint64_t segment; /* whose runs are loaded */
    GHashTable *done; /* from a block's offset to a byte for each of its events */
};

static uint64_t checksum_of(const struct run *run) {
    return GUINT64_TO_LE(
        hash_text((struct text){(const char *)run, offsetof(struct run, checksum)}, 0));
}

struct replay_ledger *replay_ledger_in(const char *directory) {
    struct replay_ledger *ledger = g_new(struct replay_ledger, 1);
    *ledger = (struct replay_ledger){
        g_strdup(directory), -1, 0,
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return ledger;
}

struct replay_ledger *replay_ledger_open(const char *pipeline_directory, GError **error) {
    int lock = open(pipeline_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0) {
        if (errno == EWOULDBLOCK)
            fail(error, "another replay is running in %s; wait for it", pipeline_directory);
        else
            fail_errno(error, "cannot open %s", pipeline_directory);
        if (lock >= 0)
            close(lock);
        return NULL;
    }
    g_autofree char *directory = spool_rejected_directory(pipeline_directory);
    struct replay_ledger *ledger = replay_ledger_in(directory);
    ledger->lock = lock;
    return ledger;
}

void replay_ledger_close(struct replay_ledger *ledger) {
    if (ledger->lock >= 0)
        close(ledger->lock);
    g_hash_table_unref(ledger->done);
    g_free(ledger->directory);
    g_free(ledger);
}

static void remember(struct replay_ledger *ledger, const struct run *run) {
    void *block = GSIZE_TO_POINTER(GUINT64_FROM_LE(run->offset));
    GArray *done = g_hash_table_lookup(ledger->done, block);
    if (!done) {
        done = g_array_new(FALSE, TRUE, 1);
        g_hash_table_insert(ledger->done, block, done);
    }
    uint32_t first = GUINT32_FROM_LE(run->first);
    uint32_t count = GUINT32_FROM_LE(run->count);
    g_array_set_size(done, MAX(done->len, first + count));
    memset(done->data + first, 1, count);
}

static void load(struct replay_ledger *ledger, uint64_t segment) {
    g_autofree char *path = segment_ledger_path(ledger->directory, segment);
    g_autofree char *contents = NULL;
    size_t size = 0;
    g_file_get_contents(path, &contents, &size, NULL);
    g_hash_table_remove_all(ledger->done);
    ledger->segment = segment;
    for (size_t at = 0; at + sizeof(struct run) <= size;) {
        struct run run;
        memcpy(&run, contents + at, sizeof run);
        bool sound = run.checksum == checksum_of(&run);
        if (sound)
            remember(ledger, &run);
        at += sound ? sizeof run : 1;
    }
}

bool replay_ledger_has(struct replay_ledger *ledger, struct place place) {
    if (place.segment != ledger->segment)
        load(ledger, place.segment);
    const GArray *done = g_hash_table_lookup(ledger->done, GSIZE_TO_POINTER(place.offset));
    return done && place.index < done->len && done->data[place.index];
}

/* The file goes to the segment's owner, who will have to remove it. */
static bool append(const struct replay_ledger *ledger, uint64_t segment, struct text runs,
                   GError **error) {
    g_autofree char *segment_file = segment_path(ledger->directory, segment);
    g_autofree char *path = segment_ledger_path(ledger->directory, segment);
    struct stat owner;
    if (stat(segment_file, &owner) < 0)
        return true; /* it has been evicted meanwhile */
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    bool written = fd >= 0 && fchown(fd, owner.st_uid, (gid_t)-1) == 0 &&
                   write(fd, runs.data, runs.size) == (ssize_t)runs.size;
    if (!written)
        fail_errno(error, "cannot note the progress in %s", path);
    if (fd >= 0)
        close(fd);
    return written;
}

static struct run run_from(struct place first, uint64_t count) {
    struct run run = {GUINT64_TO_LE(first.offset), GUINT32_TO_LE(first.index), GUINT32_TO_LE(count),
                      0};
    run.checksum = checksum_of(&run);
    return run;
}

bool replay_ledger_add_run(struct replay_ledger *ledger, struct place first, uint64_t count,
                           GError **error) {
    struct run run = run_from(first, count);
    return append(ledger, first.segment, (struct text){(const char *)&run, sizeof run}, error);
}

bool replay_ledger_add(struct replay_ledger *ledger, const struct place *places, size_t count,
                       GError **error) {
    struct buffer runs = {0};
    bool written = true;
    for (size_t i = 0, length; written && i < count; i += length) {
        const struct place *first = &places[i];
        for (length = 1; i + length < count; length++)
            if (first[length].segment != first->segment || first[length].offset != first->offset ||
                first[length].index != first->index + length)
                break;
        struct run run = run_from(*first, length);
        buffer_add(&runs, &run, sizeof run);
        if (i + length == count || first[length].segment != first->segment) {
            written = append(ledger, first->segment, buffer_text(&runs), error);
            runs.size = 0;
        }
    }
    buffer_free(&runs);
    return written;
}
