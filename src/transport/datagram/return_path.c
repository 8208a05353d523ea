#include "transport/datagram/return_path.h"

#include "base/clock.h"

#include <event2/event.h>

/* An answer that finds no room, here or in the socket, is dropped: its caller will ask again. */
enum { MOST_HELD_BYTES = 16 * 1024 * 1024 };

/* What has not been delivered by then is put on disk, so that its sender need not wait. */
static const weir_time PATIENCE = 10 * MILLISECOND;
/* An answer is asked for just after its event was delivered, which began no longer ago than this.
 */
static const weir_time LONGEST_DELIVERY = 100 * MILLISECOND;
static const weir_time LAST_WAIT = WEIR_SECOND;

struct envelope {
    struct sockaddr_in6 to;
    socklen_t to_size;
    size_t source_size;
    _Alignas(struct cmsghdr) char source[DESTINATION_NOTE_SIZE];
};

struct held {
    struct receipt receipt;
    struct envelope envelope;
    size_t size;
    char bytes[];
};

struct answerer {
    int fd;
    struct intake *intake;
    struct event *check;
    GQueue held;
    size_t held_bytes;
};

static struct envelope envelope_for(const struct return_path *path) {
    struct msghdr received = *path->received;
    struct envelope envelope = {.to_size = received.msg_namelen};
    memcpy(&envelope.to, received.msg_name, sizeof envelope.to);
    struct cmsghdr *note = CMSG_FIRSTHDR(&received);
    if (note && note->cmsg_level == SOL_SOCKET) /* the timestamp */
        note = CMSG_NXTHDR(&received, note);
    if (note) {
        envelope.source_size = MIN(note->cmsg_len, sizeof envelope.source);
        memcpy(envelope.source, note, envelope.source_size);
    }
    return envelope;
}

static void post(int fd, struct envelope *envelope, struct text datagram) {
    struct msghdr header = {.msg_name = &envelope->to,
                            .msg_namelen = envelope->to_size,
                            .msg_iov = &(struct iovec){(void *)datagram.data, datagram.size},
                            .msg_iovlen = 1,
                            .msg_control = envelope->source,
                            .msg_controllen = envelope->source_size};
    /* The way back may be through another interface. */
    struct cmsghdr *control = CMSG_FIRSTHDR(&header);
    if (control && control->cmsg_level == IPPROTO_IP)
        ((struct in_pktinfo *)CMSG_DATA(control))->ipi_ifindex = 0;
    else if (control)
        ((struct in6_pktinfo *)CMSG_DATA(control))->ipi6_ifindex = 0;
    sendmsg(fd, &header, MSG_DONTWAIT);
}

static void answer(const struct caller *caller, struct text datagram) {
    const struct return_path *path = (const struct return_path *)caller;
    struct envelope envelope = envelope_for(path);
    post(path->answerer->fd, &envelope, datagram);
}

static void check_soon(const struct answerer *answerer) {
    const struct held *first = answerer->held.head->data;
    struct timeval interval = as_timeval(receipt_check_interval(first->receipt));
    event_add(answerer->check, &interval);
}

static void acknowledge(const struct caller *caller, struct text datagram) {
    const struct return_path *path = (const struct return_path *)caller;
    struct answerer *answerer = path->answerer;
    if (answerer->held_bytes > MOST_HELD_BYTES)
        return;
    weir_time now = clock_monotonic();
    struct held *held = g_malloc(sizeof *held + datagram.size);
    *held = (struct held){{now - LONGEST_DELIVERY, now}, envelope_for(path), datagram.size};
    memcpy(held->bytes, datagram.data, datagram.size);
    g_queue_push_tail(&answerer->held, held);
    if (answerer->held.length == 1)
        check_soon(answerer);
    answerer->held_bytes += sizeof *held + held->size;
}

static void release(struct answerer *answerer, weir_time patience) {
    for (struct held *held; (held = g_queue_peek_head(&answerer->held));) {
        enum custody custody = answerer->intake->secure(answerer->intake, held->receipt, patience);
        if (custody == CUSTODY_PENDING)
            return;
        if (custody != CUSTODY_LOST)
            post(answerer->fd, &held->envelope, (struct text){held->bytes, held->size});
        answerer->held_bytes -= sizeof *held + held->size;
        g_free(g_queue_pop_head(&answerer->held));
    }
}

static void on_check(int fd, short what, void *data) {
    (void)fd, (void)what;
    struct answerer *answerer = data;
    release(answerer, PATIENCE);
    if (answerer->held.length)
        check_soon(answerer);
}

/* On a socket bound to all addresses, has the kernel say which one each datagram was sent to. */
static void ask_for_destinations(int fd) {
    struct sockaddr_in6 bound = {0};
    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    int on = 1;
    struct sockaddr_in v4;
    memcpy(&v4, &bound, sizeof v4);
    if (bound.sin6_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&bound.sin6_addr))
        setsockopt(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, sizeof on);
    else if (bound.sin6_family == AF_INET && v4.sin_addr.s_addr == INADDR_ANY)
        setsockopt(fd, IPPROTO_IP, IP_PKTINFO, &on, sizeof on);
}

struct answerer *answerer_new(int fd, const struct station *station, struct return_path *paths,
                              struct mmsghdr *headers, size_t count) {
    struct answerer *answerer = g_new(struct answerer, 1);
    *answerer = (struct answerer){fd, station->intake,
                                  .check = evtimer_new(station->loop, on_check, answerer)};
    ask_for_destinations(fd);
    for (size_t i = 0; i < count; i++) {
        paths[i].caller.answer = answer;
        paths[i].caller.acknowledge = acknowledge;
        paths[i].answerer = answerer;
        paths[i].received = &headers[i].msg_hdr;
    }
    return answerer;
}

void answerer_free(struct answerer *answerer) {
    weir_time deadline = clock_monotonic() + LAST_WAIT;
    for (release(answerer, 0); answerer->held.length && clock_monotonic() < deadline;
         release(answerer, 0))
        g_usleep(1000);
    g_queue_clear_full(&answerer->held, g_free);
    event_free(answerer->check);
    g_free(answerer);
}
