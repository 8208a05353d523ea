#include "transport/file/bookmark.h"

#include "base/hash.h"

#include <inttypes.h>
#include <unistd.h>

enum { SIGNATURE_BYTES = 1024 };

uint64_t signature_before(int fd, off_t offset) {
    char bytes[SIGNATURE_BYTES];
    off_t start = MAX(offset - SIGNATURE_BYTES, 0);
    ssize_t size = pread(fd, bytes, offset - start, start);
    return hash_text((struct text){bytes, MAX(size, 0)}, 0);
}

static char *describe(int fd, off_t offset) {
    return g_strdup_printf("weir-bookmark 1 %" PRId64 " %016" PRIx64 "\n", (int64_t)offset,
                           signature_before(fd, offset));
}

off_t bookmark_read(const char *bookmark_path, int fd) {
    const char prefix[] = "weir-bookmark 1 ";
    g_autofree char *saved = NULL;
    if (!g_file_get_contents(bookmark_path, &saved, NULL, NULL) || !g_str_has_prefix(saved, prefix))
        return 0;
    off_t offset = MAX(g_ascii_strtoll(saved + strlen(prefix), NULL, 10), 0);
    g_autofree char *present = describe(fd, offset);
    return strcmp(saved, present) == 0 ? offset : 0;
}

/* Not synced, since this runs on a worker; a lost bookmark repeats events and loses none. */
void bookmark_write(const char *bookmark_path, int fd, off_t offset) {
    g_autofree char *text = describe(fd, offset);
    g_file_set_contents_full(bookmark_path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}
