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
    bool is_capture = starts_like_capture(file);
    if (!is_capture && !format->is_text)
        return datagram_file_open(path, file, error);
    weir_time modified = S_ISREG(status.st_mode) ? status.st_mtime * WEIR_SECOND : clock_now().wall;
    struct recording *recording =
        is_capture ? capture_open(path, file, format, max_event_size, error)
                   : log_file_open(path, file, modified, format, decoder, max_event_size);
    if (recording && S_ISREG(status.st_mode)) {
        recording->fd = fd;
        recording->size = status.st_size;
    }
    return recording;
}

uint64_t recording_position(const struct recording *recording) {
    off_t position = recording->size ? lseek(recording->fd, 0, SEEK_CUR) : 0;
    return MIN((uint64_t)MAX(position, 0), recording->size);
}
