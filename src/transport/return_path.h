/* Answers UDP senders from the very address that they sent to, which on a socket bound to all
 * addresses need not be the one that the kernel would pick. For one worker. */
#pragma once

#include "transport/transport.h"

#include <sys/socket.h>

struct answerer;

struct destination_note {
    _Alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(struct in6_pktinfo))];
};

struct return_path {
    struct caller caller;
    struct answerer *answerer;
    const struct msghdr *received;
    struct destination_note destination;
};

/* Each path then answers whatever was last received through its header. */
struct answerer *answerer_new(int fd, const struct station *station, struct return_path *paths,
                              struct mmsghdr *headers, size_t count);

/* Sends what it still holds, since a relay that is stopping stores all that it cannot deliver. */
void answerer_free(struct answerer *answerer);
