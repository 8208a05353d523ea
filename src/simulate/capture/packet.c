#include "simulate/capture/packet.h"

#include <net/ethernet.h>
#include <pcap/dlt.h>

enum { NO_ETHERTYPE = -1, IPV4_HEADER = 20, IPV6_HEADER = 40, UDP_HEADER = 8, TCP_HEADER = 20 };

static const struct link {
    int type;
    int ethertype_at;
    size_t header_size;
} LINKS[] = {
    {DLT_EN10MB, 12, 14},        {DLT_LINUX_SLL, 14, 16},     {DLT_LINUX_SLL2, 0, 20},
    {DLT_NULL, NO_ETHERTYPE, 4}, {DLT_LOOP, NO_ETHERTYPE, 4}, {DLT_RAW, NO_ETHERTYPE, 0},
    {DLT_IPV4, NO_ETHERTYPE, 0}, {DLT_IPV6, NO_ETHERTYPE, 0},
};

static size_t byte_at(struct text text, size_t offset) {
    return (uint8_t)text.data[offset];
}

static size_t short_at(struct text text, size_t offset) {
    return byte_at(text, offset) << 8 | byte_at(text, offset + 1);
}

static uint32_t long_at(struct text text, size_t offset) {
    return short_at(text, offset) << 16 | short_at(text, offset + 2);
}

static const struct link *link_of(int link_type) {
    for (size_t i = 0; i < G_N_ELEMENTS(LINKS); i++)
        if (LINKS[i].type == link_type)
            return &LINKS[i];
    return NULL;
}

bool link_is_known(int link_type) {
    return link_of(link_type);
}

static bool is_vlan_tag(size_t ethertype) {
    return ethertype == ETH_P_8021Q || ethertype == ETH_P_8021AD || ethertype == ETH_P_QINQ1;
}

/* Empty if the frame holds no IP. */
static struct text after_link(const struct link *link, struct text frame) {
    struct text rest = text_after(frame, link->header_size);
    if (!rest.size || link->ethertype_at == NO_ETHERTYPE)
        return rest;
    size_t ethertype = short_at(frame, link->ethertype_at);
    for (; is_vlan_tag(ethertype) && rest.size >= 4; rest = text_after(rest, 4))
        ethertype = short_at(rest, 2);
    return ethertype == ETH_P_IP || ethertype == ETH_P_IPV6 ? rest : TEXT("");
}

/* Drops the link's padding, and notes what the snapshot length cut off. */
static void set_payload(struct packet *packet, struct text captured, size_t declared_size) {
    packet->payload = text_first(captured, declared_size);
    packet->missing = declared_size - packet->payload.size;
}

static bool read_ipv4(struct text ip, struct packet *packet) {
    size_t header_size = (byte_at(ip, 0) & 0xf) * 4;
    /* A card that segments for the sender leaves the length at 0. */
    size_t total_size = short_at(ip, 2) ? short_at(ip, 2) : ip.size;
    if (header_size < IPV4_HEADER || header_size > MIN(total_size, ip.size))
        return false;
    *packet = (struct packet){.from = address_from_v4(ip.data + 12),
                              .to = address_from_v4(ip.data + 16),
                              .protocol = byte_at(ip, 9),
                              .fragment_id = short_at(ip, 4),
                              .fragment_offset = (short_at(ip, 6) & 0x1fff) * 8,
                              .more_fragments = short_at(ip, 6) & 0x2000};
    set_payload(packet, text_after(ip, header_size), total_size - header_size);
    return true;
}

static void skip_ipv6_options(struct packet *packet) {
    while (packet->payload.size >= 8 &&
           (packet->protocol == IPPROTO_HOPOPTS || packet->protocol == IPPROTO_ROUTING ||
            packet->protocol == IPPROTO_DSTOPTS)) {
        packet->protocol = byte_at(packet->payload, 0);
        packet->payload = text_after(packet->payload, (byte_at(packet->payload, 1) + 1) * 8);
    }
}

static bool read_ipv6(struct text ip, struct packet *packet) {
    if (ip.size < IPV6_HEADER)
        return false;
    *packet = (struct packet){.protocol = byte_at(ip, 6)};
    memcpy(packet->from.bytes, ip.data + 8, sizeof packet->from.bytes);
    memcpy(packet->to.bytes, ip.data + 24, sizeof packet->to.bytes);
    struct text rest = text_after(ip, IPV6_HEADER);
    set_payload(packet, rest, short_at(ip, 4) ? short_at(ip, 4) : rest.size);
    skip_ipv6_options(packet);
    if (packet->protocol == IPPROTO_FRAGMENT && packet->payload.size >= 8) {
        packet->protocol = byte_at(packet->payload, 0);
        packet->fragment_offset = short_at(packet->payload, 2) & 0xfff8;
        packet->more_fragments = short_at(packet->payload, 2) & 1;
        packet->fragment_id = long_at(packet->payload, 4);
        packet->payload = text_after(packet->payload, 8);
    }
    return true;
}

bool packet_read_ip(int link_type, struct text frame, struct packet *packet) {
    struct text ip = after_link(link_of(link_type), frame);
    if (ip.size < IPV4_HEADER)
        return false;
    size_t version = byte_at(ip, 0) >> 4;
    return version == 4 ? read_ipv4(ip, packet) : version == 6 && read_ipv6(ip, packet);
}

bool packet_read_transport(struct packet *packet) {
    skip_ipv6_options(packet);
    struct text header = packet->payload;
    if (packet->protocol == IPPROTO_UDP && header.size >= UDP_HEADER &&
        short_at(header, 4) >= UDP_HEADER) {
        set_payload(packet, text_after(header, UDP_HEADER), short_at(header, 4) - UDP_HEADER);
    } else if (packet->protocol == IPPROTO_TCP && header.size >= TCP_HEADER) {
        packet->sequence = long_at(header, 4);
        packet->tcp_flags = byte_at(header, 13);
        packet->payload = text_after(header, MAX((byte_at(header, 12) >> 4) * 4, TCP_HEADER));
    } else {
        return false;
    }
    packet->from.port = short_at(header, 0);
    packet->to.port = short_at(header, 2);
    return true;
}
