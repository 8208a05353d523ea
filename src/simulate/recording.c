/* Tells the kinds of recording apart by their first bytes. */
#include "simulate/recording.h"

#include "simulate/capture/capture.h"
#include "simulate/datagram_file.h"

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
    bool is_stdin = strcmp(path, "-") == 0;
    struct stat status;
    if (format->is_text && (is_stdin || stat(path, &status) < 0 || !S_ISREG(status.st_mode)))
        return log_file_open(path, format, decoder, max_event_size, error);
    int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(error, "cannot open %s", path);
        return NULL;
    }
    gzFile file = gzdopen(fd, "r");
    if (starts_like_capture(file))
        return capture_open(path, file, format, max_event_size, error);
    if (!format->is_text)
        return datagram_file_open(path, file, error);
    gzclose(file);
    return log_file_open(path, format, decoder, max_event_size, error);
}
