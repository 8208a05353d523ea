/* Peels the link, IP and transport headers off a captured frame. */
#pragma once

#include "base/address.h"

struct packet {
    struct address from;
    struct address to;
    uint8_t protocol;
    struct text payload; /* what follows the headers read so far */
    size_t missing;      /* bytes of it that the capture left out */

    uint32_t fragment_id;
    size_t fragment_offset;
    bool more_fragments;

    uint32_t sequence;
    uint8_t tcp_flags;
};

static inline bool packet_is_fragment(const struct packet *packet) {
    return packet->fragment_offset || packet->more_fragments;
}

bool link_is_known(int link_type);

/* These return false for a frame that is not IP, and a packet that is neither UDP nor TCP. */
bool packet_read_ip(int link_type, struct text frame, struct packet *packet);
bool packet_read_transport(struct packet *packet);
