/* Accounting for events that have no place in an output. */
#pragma once

#include "base/message.h"

/* Lets the last frame answer for events that were left out. An empty datagram for them would
 * trouble a collector. */
static inline void frames_account_for(struct wire *wire, size_t events) {
    if (wire_frame_count(wire))
        ((struct frame *)wire->frames.data)[wire_frame_count(wire) - 1].events += events;
}
