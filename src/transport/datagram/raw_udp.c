#include "transport/datagram/raw_udp.h"

#include "transport/transport.h"

#include <errno.h>
#include <linux/filter.h>
#include <netinet/udp.h>
#include <unistd.h>

enum { DATAGRAMS_AT_ONCE = 64, V4_AT = 12 };

struct raw_packet {
    struct udphdr udp;
    struct iovec parts[2];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
};

bool can_keep_senders(void) {
    int fd = socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_UDP);
    return fd >= 0 && close(fd) == 0;
}

static bool prepare_socket(int fd, struct sockaddr_in6 peer) {
    bool is_v6 = peer.sin6_family == AF_INET6;
    /* Or it would queue a copy of every datagram from the destination. */
    struct sock_fprog take_nothing = {1, &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, 0)};
    peer.sin6_port = 0;
    return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &take_nothing, sizeof take_nothing) == 0 &&
           setsockopt(fd, is_v6 ? IPPROTO_IPV6 : IPPROTO_IP,
                      is_v6 ? IPV6_TRANSPARENT : IP_TRANSPARENT, &(int){1}, sizeof(int)) == 0 &&
           connect(fd, (struct sockaddr *)&peer, sizeof peer) == 0;
}

struct raw_udp *raw_udp_open(int connected) {
    struct sockaddr_in6 peer = {0};
    getpeername(connected, (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
    int fd = socket(peer.sin6_family, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_UDP);
    if (fd < 0)
        return NULL;
    struct raw_udp *raw = g_new(struct raw_udp, 1);
    *raw = (struct raw_udp){fd, address_from_socket((struct sockaddr *)&peer)};
    if (prepare_socket(fd, peer))
        return raw;
    int cause = errno;
    raw_udp_close(raw);
    errno = cause;
    return NULL;
}

void raw_udp_close(struct raw_udp *raw) {
    close(raw->fd);
    g_free(raw);
}

/* The internet checksum is the same in either byte order and for any word size (RFC 1071). */
static uint64_t sum_of(const void *bytes, size_t size) {
    uint64_t sum = 0;
    uint32_t word;
    size_t at = 0;
    for (; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        sum += word;
    }
    word = 0;
    memcpy(&word, (const char *)bytes + at, size - at);
    return sum + word;
}

/* The 0xffff that marks a mapped IPv4 address adds nothing, so one sum serves both families. */
static struct udphdr udp_header(const struct address *from, const struct address *to,
                                struct text payload) {
    struct udphdr udp = {.uh_sport = htons(from->port),
                         .uh_dport = htons(to->port),
                         .uh_ulen = htons(sizeof udp + payload.size)};
    uint64_t sum = sum_of(from->bytes, sizeof from->bytes) + sum_of(to->bytes, sizeof to->bytes) +
                   htons(IPPROTO_UDP) + udp.uh_ulen + sum_of(&udp, sizeof udp) +
                   sum_of(payload.data, payload.size);
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    udp.uh_sum = sum == 0xffff ? sum : ~sum;
    return udp;
}

static void set_source(struct msghdr *header, const struct address *from) {
    struct in_pktinfo v4 = {0};
    struct in6_pktinfo v6 = {0};
    memcpy(&v4.ipi_spec_dst, from->bytes + V4_AT, sizeof v4.ipi_spec_dst);
    memcpy(&v6.ipi6_addr, from->bytes, sizeof v6.ipi6_addr);
    bool is_v4 = address_is_v4(from);
    size_t size = is_v4 ? sizeof v4 : sizeof v6;
    struct cmsghdr *control = header->msg_control;
    header->msg_controllen = control->cmsg_len = CMSG_LEN(size);
    control->cmsg_level = is_v4 ? IPPROTO_IP : IPPROTO_IPV6;
    control->cmsg_type = is_v4 ? IP_PKTINFO : IPV6_PKTINFO;
    memcpy(CMSG_DATA(control), is_v4 ? (void *)&v4 : (void *)&v6, size);
}

/* Not a link-local address, nor one on loopback unless the destination is too. */
static bool can_be_source(const struct address *from, const struct address *to) {
    if (!address_is_set(from) || address_is_v4(from) != address_is_v4(to))
        return false;
    if (address_is_v4(from))
        return from->bytes[V4_AT] &&
               (from->bytes[V4_AT] != IN_LOOPBACKNET || to->bytes[V4_AT] == IN_LOOPBACKNET);
    struct in6_addr ends[2];
    memcpy(&ends[0], from->bytes, sizeof *ends);
    memcpy(&ends[1], to->bytes, sizeof *ends);
    return !IN6_IS_ADDR_LINKLOCAL(&ends[0]) &&
           (!IN6_IS_ADDR_LOOPBACK(&ends[0]) || IN6_IS_ADDR_LOOPBACK(&ends[1]));
}

bool raw_udp_send_some(const struct raw_udp *raw, struct wire *wire) {
    struct mmsghdr headers[DATAGRAMS_AT_ONCE];
    struct raw_packet packets[DATAGRAMS_AT_ONCE];
    size_t most = MIN(wire_frame_count(wire) - wire->frames_sent, DATAGRAMS_AT_ONCE);
    size_t count = 0;
    for (; count < most; count++) {
        const struct address *from = &wire_frame(wire, wire->frames_sent + count)->sender;
        if (!can_be_source(from, &raw->destination))
            break;
        struct text payload = wire_frame_bytes(wire, wire->frames_sent + count);
        struct raw_packet *packet = &packets[count];
        packet->udp = udp_header(from, &raw->destination, payload);
        packet->parts[0] = (struct iovec){&packet->udp, sizeof packet->udp};
        packet->parts[1] = (struct iovec){(void *)payload.data, payload.size};
        headers[count].msg_hdr = (struct msghdr){
            .msg_iov = packet->parts, .msg_iovlen = 2, .msg_control = packet->control};
        set_source(&headers[count].msg_hdr, from);
    }
    errno = EINVAL;
    int sent = count ? sendmmsg(raw->fd, headers, count, 0) : 0;
    wire->frames_sent += MAX(sent, 0);
    return sent > 0;
}
