#include "transport/file/bookmark.h"

#include "base/hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SIGNATURE_BYTES = 1024 };

/* The words of a stored bookmark. Version 1 ends before INODE. */
enum { HEADING, VERSION, OFFSET, SIGNATURE, INODE, BORN, MODIFIED, WORDS };

static weir_time time_of(struct statx_timestamp stamp) {
    return CLAMP(stamp.tv_sec, 0, INT64_MAX / WEIR_SECOND - 1) * WEIR_SECOND + stamp.tv_nsec;
}

struct file_facts file_facts_of(int fd, const char *name) {
    struct statx status;
    if (statx(fd, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME,
              &status) < 0)
        return (struct file_facts){0};
    return (struct file_facts){.inode = status.stx_ino,
                               .born =
                                   status.stx_mask & STATX_BTIME ? time_of(status.stx_btime) : 0,
                               .modified = time_of(status.stx_mtime),
                               .size = (off_t)status.stx_size,
                               .is_regular = S_ISREG(status.stx_mode)};
}

bool is_same_file(struct file_facts one, struct file_facts other) {
    return one.born && one.born == other.born && one.inode == other.inode;
}

static uint64_t signature_before(int fd, off_t offset) {
    char bytes[SIGNATURE_BYTES];
    off_t start = MAX(offset - SIGNATURE_BYTES, 0);
    ssize_t size = pread(fd, bytes, offset - start, start);
    return hash_text((struct text){bytes, MAX(size, 0)}, 0);
}

struct bookmark bookmark_at(int fd, off_t offset) {
    return (struct bookmark){offset, signature_before(fd, offset), file_facts_of(fd, "")};
}

bool bookmark_fits(const struct bookmark *bookmark, int fd) {
    return file_facts_of(fd, "").size >= bookmark->offset &&
           signature_before(fd, bookmark->offset) == bookmark->signature;
}

bool bookmark_read(const char *path, struct bookmark *bookmark) {
    g_autofree char *saved = NULL;
    if (!g_file_get_contents(path, &saved, NULL, NULL))
        return false;
    g_auto(GStrv) words = g_strsplit(g_strchomp(saved), " ", WORDS + 1);
    size_t count = g_strv_length(words);
    if ((count != INODE && count != WORDS) || strcmp(words[HEADING], "weir-bookmark") != 0)
        return false;
    guint64 numbers[WORDS] = {[MODIFIED] = file_facts_of(AT_FDCWD, path).modified};
    for (size_t i = VERSION; i < count; i++)
        if (!g_ascii_string_to_unsigned(words[i], i == SIGNATURE ? 16 : 10, 0,
                                        i == SIGNATURE || i == INODE ? UINT64_MAX : INT64_MAX,
                                        &numbers[i], NULL))
            return false;
    *bookmark = (struct bookmark){.offset = (off_t)numbers[OFFSET],
                                  .signature = numbers[SIGNATURE],
                                  .file = {.inode = numbers[INODE],
                                           .born = (weir_time)numbers[BORN],
                                           .modified = (weir_time)numbers[MODIFIED]}};
    return numbers[VERSION] == (count == WORDS ? 2 : 1);
}

/* Not synced, since this runs on a worker; a lost bookmark repeats events. */
void bookmark_write(const char *path, struct bookmark bookmark) {
    g_autofree char *text = g_strdup_printf(
        "weir-bookmark 2 %" PRId64 " %016" PRIx64 " %" PRIu64 " %" PRId64 " %" PRId64 "\n",
        (int64_t)bookmark.offset, bookmark.signature, bookmark.file.inode, bookmark.file.born,
        bookmark.file.modified);
    g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}
