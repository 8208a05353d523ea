/* Sends datagrams from their original senders' addresses and ports. weir writes the UDP header;
 * the kernel still writes the IP header, routes and fragments. */
#pragma once

#include "base/message.h"

struct raw_udp {
    int fd;
    struct address destination;
};

/* To wherever `connected`, a UDP socket, sends. NULL, with errno set, on failure. */
struct raw_udp *raw_udp_open(int connected);
void raw_udp_close(struct raw_udp *raw);

/* Returns whether it sent any of the wire's next frames. If not, an errno of EINVAL means that the
 * next one's sender cannot be the source of a packet to this destination. */
bool raw_udp_send_some(const struct raw_udp *raw, struct wire *wire);
