/* Learns which of a UDP port's senders are being limited, and has the kernel queue their datagrams
 * apart, so that an overload drops theirs and nobody else's. */
#pragma once

#include "transport/transport.h"

struct steering;

/* Once all the port's sockets are bound; `fd` is any of them. */
struct steering *steering_new(const struct input_site *site, int fd);
void steering_free(struct steering *steering);

/* Follows new settings, while the workers are stopped. */
void steering_refresh(struct steering *steering);

/* For the worker's own thread: takes, and zeroes, the outcomes of the messages' senders. */
void steering_learn(struct steering *steering, size_t worker, const struct message *messages,
                    size_t count);
