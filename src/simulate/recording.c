/* Tells the kinds of recording apart by their first bytes. */
#include "simulate/recording.h"

#include "simulate/capture/capture.h"
#include "simulate/datagram_file.h"
#include "simulate/log_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool starts_like_capture(gzFile file) {
    unsigned char start[CAPTURE_MAGIC_SIZE];
    int size = gzread(file, start, sizeof start);
    for (int i = size; i-- > 0;)
        gzungetc(start[i], file);
    return size == sizeof start && is_capture_magic(start);
}

struct recording *recording_open(const char *path, const struct format *format, void *decoder,
                                 size_t max_event_size, GError **error) {
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0) {
        fail_errno(error, "cannot open %s", path);
        return NULL;
    }
    if (S_ISDIR(status.st_mode)) {
        close(fd);
        fail(error, "cannot read %s: it is a directory; name the files in it", path);
        return NULL;
    }
    gzFile file = gzdopen(fd, "r");
    if (starts_like_capture(file))
        return capture_open(path, file, format, max_event_size, error);
    if (!format->is_text)
        return datagram_file_open(path, file, error);
    weir_time modified = S_ISREG(status.st_mode) ? status.st_mtime * WEIR_SECOND : clock_now().wall;
    return log_file_open(path, file, modified, format, decoder, max_event_size);
}
