/* Each worker has its own socket on the port. The kernel keeps a sender on one of them, so its
 * datagrams stay in order. */
#include "transport/datagrams.h"

#include "base/clock.h"
#include "transport/framer.h"
#include "transport/return_path.h"
#include "transport/sockets.h"

#include <event2/event.h>
#include <linux/sock_diag.h>
#include <unistd.h>

enum {
    DATAGRAMS_AT_ONCE = 128,
    LARGEST_DATAGRAM = 65536,
    /* Not a multiple of the page size, or all slots would share a few cache sets. */
    SLOT_SIZE = LARGEST_DATAGRAM + 5 * TEXT_PADDING,
    RECEIVE_BUFFER = 16 * 1024 * 1024,
    READS_AT_CLOSE = 1024,
};

/* Waking up costs more than the datagrams it finds. While they come thick, the reader sleeps for
 * a moment between reads instead of being woken for each. */
static const weir_time LONGEST_NAP = 2 * MILLISECOND;
/* A nap must not fill the receive buffer, even at this many bytes of it a nanosecond. */
static const weir_time FASTEST_FILL = 2;

struct receiver {
    int fd;
    const struct input_settings *settings;
    struct intake *intake;
    struct event *readable;
    struct event *nap_over;
    weir_time nap;
    weir_time last_read;
    char *slots;
    struct mmsghdr headers[DATAGRAMS_AT_ONCE];
    struct iovec vectors[DATAGRAMS_AT_ONCE];
    struct sockaddr_in6 peers[DATAGRAMS_AT_ONCE];
    struct return_path paths[DATAGRAMS_AT_ONCE];
    struct answerer *answerer; /* NULL unless the format answers */
};

struct port {
    struct input input;
    const struct endpoint *endpoint;
    size_t count;
    struct receiver receivers[];
};

static const struct sender *sender_of(struct receiver *receiver, size_t index) {
    struct sender *sender = &receiver->paths[index].caller.sender;
    if (receiver->settings->endpoint.path)
        return sender;
    struct address address = address_from_socket((struct sockaddr *)&receiver->peers[index]);
    if (memcmp(&address, &sender->address, sizeof address) != 0)
        *sender = sender_at(address);
    return sender;
}

static size_t receive(struct receiver *receiver) {
    int received = recvmmsg(receiver->fd, receiver->headers, DATAGRAMS_AT_ONCE, 0, NULL);
    struct message messages[DATAGRAMS_AT_ONCE];
    unsigned flags = receiver->answerer ? MESSAGE_ANSWERABLE : 0;
    size_t count = 0;
    for (int i = 0; i < received; i++) {
        struct mmsghdr *header = &receiver->headers[i];
        struct text bytes = {receiver->vectors[i].iov_base, header->msg_len};
        if (receiver->settings->is_text)
            bytes = without_framing(bytes);
        size_t limit = receiver->settings->max_event_size;
        bool truncated = bytes.size > limit || header->msg_hdr.msg_flags & MSG_TRUNC;
        messages[count] = (struct message){text_first(bytes, limit), sender_of(receiver, i),
                                           flags | (truncated ? MESSAGE_TRUNCATED : 0)};
        count += bytes.size > 0;
    }
    if (count)
        receiver->intake->deliver(receiver->intake, messages, count, false);
    return MAX(received, 0);
}

static void nap(struct receiver *receiver, size_t last_count) {
    struct timeval time = as_timeval(last_count == DATAGRAMS_AT_ONCE ? 0 : receiver->nap);
    event_add(receiver->nap_over, &time);
}

static void on_readable(int fd, short what, void *data) {
    (void)fd, (void)what;
    struct receiver *receiver = data;
    size_t count = receive(receiver);
    weir_time now = clock_monotonic();
    if (now - receiver->last_read < receiver->nap) {
        event_del(receiver->readable);
        nap(receiver, count);
    }
    receiver->last_read = now;
}

static void on_nap_over(int fd, short what, void *data) {
    (void)fd, (void)what;
    struct receiver *receiver = data;
    size_t count = receive(receiver);
    if (count)
        nap(receiver, count);
    else
        event_add(receiver->readable, NULL);
}

/* Returns the size that the kernel granted. Only a privileged process may pass rmem_max. */
static int enlarge_buffer(int fd) {
    int size = RECEIVE_BUFFER;
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof size) < 0)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof size);
    getsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, &(socklen_t){sizeof size});
    return size;
}

static void start_receiver(struct receiver *receiver, int fd, const struct input_settings *settings,
                           const struct station *station) {
    bool local = settings->endpoint.path;
    weir_time safe_nap = enlarge_buffer(fd) / FASTEST_FILL;
    receiver->fd = fd;
    receiver->settings = settings;
    receiver->intake = station->intake;
    receiver->nap = local ? 0 : MIN(LONGEST_NAP, safe_nap); /* a Unix socket's queue is short */
    receiver->slots = g_malloc0((size_t)DATAGRAMS_AT_ONCE * SLOT_SIZE);
    for (size_t i = 0; i < DATAGRAMS_AT_ONCE; i++) {
        receiver->vectors[i] = (struct iovec){receiver->slots + i * SLOT_SIZE, LARGEST_DATAGRAM};
        receiver->headers[i].msg_hdr = (struct msghdr){
            .msg_name = local ? NULL : &receiver->peers[i],
            .msg_namelen = local ? 0 : sizeof receiver->peers[i],
            .msg_iov = &receiver->vectors[i],
            .msg_iovlen = 1,
        };
        receiver->paths[i].caller.sender = sender_named("local");
    }
    if (settings->is_answered && !local)
        receiver->answerer =
            answerer_new(fd, station, receiver->paths, receiver->headers, DATAGRAMS_AT_ONCE);
    receiver->readable = event_new(station->loop, fd, EV_READ | EV_PERSIST, on_readable, receiver);
    receiver->nap_over = evtimer_new(station->loop, on_nap_over, receiver);
    event_add(receiver->readable, NULL);
}

static uint64_t kernel_drops(const struct input *input) {
    const struct port *port = (const struct port *)input;
    uint64_t drops = 0;
    for (size_t i = 0; i < port->count; i++) {
        uint32_t memory[SK_MEMINFO_VARS] = {0};
        getsockopt(port->receivers[i].fd, SOL_SOCKET, SO_MEMINFO, memory,
                   &(socklen_t){sizeof memory});
        drops += memory[SK_MEMINFO_DROPS];
    }
    return drops;
}

static void close_port(struct input *input) {
    struct port *port = (struct port *)input;
    for (size_t i = 0; i < port->count; i++) {
        struct receiver *receiver = &port->receivers[i];
        for (size_t reads = 0; reads < READS_AT_CLOSE && receive(receiver);)
            reads++;
        event_free(receiver->readable);
        event_free(receiver->nap_over);
        g_clear_pointer(&receiver->answerer, answerer_free);
        close(receiver->fd);
        g_free(receiver->slots);
    }
    if (port->count)
        socket_unlink(port->endpoint);
    g_free(port);
}

struct input *datagram_listen(const struct input_site *site, GError **error) {
    const struct endpoint *endpoint = &site->settings->endpoint;
    size_t wanted = endpoint->path ? 1 : site->station_count;
    struct port *port = g_malloc0(sizeof *port + wanted * sizeof *port->receivers);
    port->input = (struct input){.close = close_port, .kernel_drops = kernel_drops};
    port->endpoint = endpoint;
    for (; port->count < wanted; port->count++) {
        int fd = socket_bind(endpoint, port->count > 0, error);
        if (fd < 0) {
            close_port(&port->input);
            return NULL;
        }
        start_receiver(&port->receivers[port->count], fd, site->settings,
                       &site->stations[port->count]);
    }
    return &port->input;
}
