/* Recorded traffic, as messages in time order. */
#pragma once

#include "format/format.h"

struct recorded {
    struct message message;
    struct moment time; /* `monotonic` on the simulated clock; `wall` as the record gives it */
};

struct flaws {
    uint64_t unstamped;  /* messages without a usable time */
    uint64_t misfits;    /* messages whose time was not believed */
    uint64_t incomplete; /* datagrams and stretches of streams that a capture holds only in part */
};

struct recording {
    /* Points at the next messages, which last until the next call. None means the end. */
    bool (*read)(struct recording *recording, const struct recorded **messages, size_t *count,
                 GError **error);
    void (*close)(struct recording *recording);
    int fd;        /* its position tells the progress, */
    uint64_t size; /* out of this; 0 for a pipe, or a file that is read at once */
    struct flaws flaws;
};

/* `path` may be "-". `decoder` is the format's, and may be shared by recordings. */
struct recording *recording_open(const char *path, const struct format *format, void *decoder,
                                 size_t max_event_size, GError **error);

/* How many of its `size` bytes have been read. */
uint64_t recording_position(const struct recording *recording);
