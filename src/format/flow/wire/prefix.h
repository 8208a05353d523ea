/* Cuts addresses down to their networks, and names those. */
#pragma once

#include "format/flow/wire/flow.h"

enum { PREFIX_NAME_SIZE = INET6_ADDRSTRLEN + 10 };

struct short_text {
    char data[7];
    uint8_t size;
};

struct prefixes {
    struct ip masks[2]; /* for IPv6, then IPv4 */
    struct short_text lengths[2];
    struct short_text octets[256]; /* each with its dot */
};

void prefixes_init(struct prefixes *prefixes, unsigned v4_bits, unsigned v6_bits);

static inline struct ip prefix_of(const struct prefixes *prefixes, struct ip ip) {
    if (G_LIKELY(ip_is_v4(ip)))
        return (struct ip){{0, ip.words[1] & prefixes->masks[true].words[1]}};
    const struct ip *mask = &prefixes->masks[false];
    return (struct ip){{ip.words[0] & mask->words[0], ip.words[1] & mask->words[1]}};
}

/* Writes a NUL-terminated name such as 192.0.2.0/24, and returns its length. */
size_t prefix_name(const struct prefixes *prefixes, struct ip prefix, char name[PREFIX_NAME_SIZE]);
