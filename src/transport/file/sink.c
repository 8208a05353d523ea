#include "transport/file/files.h"

#include "transport/sockets.h"
#include "transport/stream/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct file_sink {
    struct sink sink;
    int fd;
    char *path; /* NULL for standard output */
};

bool file_was_replaced(int fd, const char *path) {
    struct stat opened;
    struct stat named;
    return fstat(fd, &opened) < 0 || stat(path, &named) < 0 || opened.st_ino != named.st_ino ||
           opened.st_dev != named.st_dev;
}

/* Opened without blocking, so that a pipe with no reader is an error to retry. */
static int open_for_appending(const char *path) {
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0640);
    if (fd >= 0)
        fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

/* A full disk can cut an event short; it is sent again whole, so take its start back. Standard
 * output may not be appended to, and would then go on beyond the end. */
static void remove_partial_frame(int fd, const struct wire *wire) {
    off_t partial = (off_t)(wire->bytes_sent - wire_frame_begin(wire, wire->frames_sent));
    off_t end = lseek(fd, 0, SEEK_END);
    if (partial > 0 && end >= partial && ftruncate(fd, end - partial) == 0)
        lseek(fd, 0, SEEK_END);
}

static enum send_result write_file(struct sink *sink, struct wire *wire, bool wait,
                                   GError **error) {
    (void)wait;
    struct file_sink *file = (struct file_sink *)sink;
    struct text rest = text_after(buffer_text(&wire->bytes), wire->bytes_sent);
    if (!rest.size)
        return SEND_DONE;
    if (file->path && !wire->bytes_sent && file_was_replaced(file->fd, file->path)) {
        close(file->fd);
        file->fd = open_for_appending(file->path);
    }
    /* Several outputs may share standard output, and must not mix their lines. */
    if (!file->path)
        flockfile(stdout);
    ssize_t size = file->fd < 0 ? -1 : write(file->fd, rest.data, rest.size);
    if (!file->path)
        funlockfile(stdout);
    if (size < 0 && errno == EAGAIN)
        socket_wait_writable(file->fd);
    else if (size < 0 && errno != EINTR) {
        fail_errno(error, "cannot write");
        remove_partial_frame(file->fd, wire);
        return SEND_BROKEN;
    }
    wire_advance(wire, MAX(size, 0));
    return wire->bytes_sent == wire->bytes.size ? SEND_DONE : SEND_BLOCKED;
}

static void close_file(struct sink *sink) {
    struct file_sink *file = (struct file_sink *)sink;
    if (file->path && file->fd >= 0)
        close(file->fd);
    g_free(file->path);
    g_free(file);
}

static struct sink *new_sink(int fd, const char *path) {
    struct file_sink *file = g_new(struct file_sink, 1);
    *file = (struct file_sink){{.send = write_file, .close = close_file}, fd, g_strdup(path)};
    return &file->sink;
}

struct sink *file_connect(const struct endpoint *endpoint, GError **error) {
    int fd = open_for_appending(endpoint->path);
    if (fd >= 0)
        return new_sink(fd, endpoint->path);
    fail_errno(error, "cannot open %s", endpoint->path);
    return NULL;
}

struct sink *standard_connect(const struct endpoint *endpoint, GError **error) {
    (void)endpoint, (void)error;
    return new_sink(STDOUT_FILENO, NULL);
}
