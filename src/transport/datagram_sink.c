#include "transport/datagrams.h"

#include "transport/sockets.h"

#include <errno.h>
#include <unistd.h>

enum { DATAGRAMS_AT_ONCE = 64 };

struct datagram_sink {
    struct sink sink;
    int fd;
    bool is_udp;
};

static bool send_some(int fd, struct wire *wire) {
    struct mmsghdr headers[DATAGRAMS_AT_ONCE];
    struct iovec vectors[DATAGRAMS_AT_ONCE];
    size_t count = MIN(wire_frame_count(wire) - wire->frames_sent, DATAGRAMS_AT_ONCE);
    for (size_t i = 0; i < count; i++) {
        struct text bytes = wire_frame_bytes(wire, wire->frames_sent + i);
        vectors[i] = (struct iovec){(void *)bytes.data, bytes.size};
        headers[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &vectors[i], .msg_iovlen = 1}};
    }
    int sent = sendmmsg(fd, headers, count, MSG_NOSIGNAL);
    wire->frames_sent += MAX(sent, 0);
    return sent > 0;
}

static enum send_result send_datagrams(struct sink *sink, struct wire *wire, bool wait,
                                       GError **error) {
    const struct datagram_sink *datagrams = (struct datagram_sink *)sink;
    while (wire->frames_sent < wire_frame_count(wire)) {
        /* On UDP, "refused" is about some earlier datagram, and nothing says which. */
        if (send_some(datagrams->fd, wire) || (errno == ECONNREFUSED && datagrams->is_udp))
            continue;
        if (errno == EMSGSIZE)
            return SEND_REFUSED;
        if (errno != EAGAIN && errno != EINTR) {
            fail_errno(error, "cannot send");
            return SEND_BROKEN;
        }
        if (wait)
            socket_wait_writable(datagrams->fd);
        return SEND_BLOCKED;
    }
    return SEND_DONE;
}

static void close_datagrams(struct sink *sink) {
    close(((struct datagram_sink *)sink)->fd);
    g_free(sink);
}

struct sink *datagram_connect(const struct endpoint *endpoint, GError **error) {
    int fd = socket_connect(endpoint, error);
    if (fd < 0)
        return NULL;
    struct datagram_sink *datagrams = g_new(struct datagram_sink, 1);
    *datagrams =
        (struct datagram_sink){{send_datagrams, close_datagrams, true}, fd, !endpoint->path};
    return &datagrams->sink;
}
