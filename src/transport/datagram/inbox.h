/* One datagram socket, and the batch last read from it. For one worker. */
#pragma once

#include "transport/datagram/catcher.h"
#include "transport/datagram/return_path.h"

enum { DATAGRAMS_AT_ONCE = 256 };

struct inbox {
    int fd;
    int buffer_size; /* that the kernel granted */
    size_t next;
    size_t count;
    bool has_more; /* in the socket, when it was last looked at */
    bool skips_broadcasts;
    struct catch catch; /* what came during an upgrade, which is read first */
    char *slots;
    struct answerer *answerer; /* NULL unless the format answers */
    struct mmsghdr headers[DATAGRAMS_AT_ONCE];
    struct iovec vectors[DATAGRAMS_AT_ONCE];
    struct sockaddr_in6 peers[DATAGRAMS_AT_ONCE];
    struct return_path paths[DATAGRAMS_AT_ONCE];
    struct sender senders[DATAGRAMS_AT_ONCE];
    struct sender_outcome outcomes[DATAGRAMS_AT_ONCE];
};

/* Takes over `fd`. Only the port's first inbox takes broadcasts and multicasts. An inbox that is
 * one of a worker's several must be `timed`. */
void inbox_open(struct inbox *inbox, int fd, bool is_first, bool timed,
                const struct input_settings *settings, const struct station *station);
void inbox_close(struct inbox *inbox);

/* Moves the datagrams that it has taken from the socket but not given out. */
void inbox_pass_on(struct inbox *inbox, const struct catch *to);

uint64_t inbox_kernel_drops(const struct inbox *inbox);

/* Takes datagrams from up to CLASS_COUNT inboxes in the order of their arrival, as messages that
 * last until the next call. `messages` has room for a batch from each. */
size_t inboxes_read(struct inbox *inboxes, size_t count, const struct input_settings *settings,
                    struct message *messages);

/* Whether the next read should follow at once. */
bool inboxes_are_behind(const struct inbox *inboxes, size_t count);
