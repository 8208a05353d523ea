#include "transport/streams.h"

#include "transport/sockets.h"

#include <errno.h>
#include <unistd.h>

struct stream_sink {
    struct sink sink;
    int fd;
};

void wire_advance(struct wire *wire, size_t size) {
    size_t count = wire_frame_count(wire);
    wire->bytes_sent += size;
    if (wire->bytes_sent == wire->bytes.size)
        wire->frames_sent = count;
    while (wire->frames_sent < count &&
           wire_frame(wire, wire->frames_sent)->end <= wire->bytes_sent)
        wire->frames_sent++;
}

/* The first write to a closed connection succeeds and is lost, so look before writing. */
static bool is_open(int fd, GError **error) {
    char ignored[1024];
    ssize_t size = recv(fd, ignored, sizeof ignored, 0);
    if (size == 0)
        return fail(error, "the other end closed the connection");
    return size > 0 || errno == EAGAIN || fail_errno(error, "the connection broke");
}

static enum send_result send_stream(struct sink *sink, struct wire *wire, bool wait,
                                    GError **error) {
    int fd = ((struct stream_sink *)sink)->fd;
    if (!is_open(fd, error))
        return SEND_BROKEN;
    struct text rest = text_after(buffer_text(&wire->bytes), wire->bytes_sent);
    ssize_t size = rest.size ? send(fd, rest.data, rest.size, MSG_NOSIGNAL) : 0;
    if (size < 0 && errno != EAGAIN && errno != EINTR) {
        fail_errno(error, "the connection broke");
        return SEND_BROKEN;
    }
    wire_advance(wire, MAX(size, 0));
    if (wire->bytes_sent == wire->bytes.size)
        return SEND_DONE;
    if (wait && size <= 0)
        socket_wait_writable(fd);
    return SEND_BLOCKED;
}

static void close_stream(struct sink *sink) {
    close(((struct stream_sink *)sink)->fd);
    g_free(sink);
}

struct sink *stream_connect(const struct endpoint *endpoint, GError **error) {
    int fd = socket_connect(endpoint, error);
    if (fd < 0)
        return NULL;
    struct stream_sink *stream = g_new(struct stream_sink, 1);
    *stream = (struct stream_sink){{send_stream, close_stream, true, NULL}, fd};
    return &stream->sink;
}
