/* The four protocols' datagram headers: tells them apart, and says where their fields are. */
#pragma once

#include "base/address.h"
#include "format/flow/wire/bytes.h"

/* Stored: never renumber. */
enum flow_protocol { NETFLOW_5, NETFLOW_9, IPFIX, SFLOW };

enum {
    NETFLOW_5_RECORD_SIZE = 48,
    SET_HEADER_SIZE = 4,
    FIRST_DATA_SET = 256,
    LARGEST_HEADER = 40,
};

struct span {
    uint8_t at;
    uint8_t size;
};

struct header_shape {
    enum flow_protocol protocol;
    const char *name;
    uint8_t size;
    struct span count; /* of records or samples; in IPFIX, of bytes */
    struct span sequence;
    struct span domain; /* engine, source id, observation domain or sub-agent */
    struct span agent;  /* only in sFlow */
};

struct header {
    const struct header_shape *shape;
    const char *bytes;
};

/* Whose templates and sequence numbers belong together. It has no gaps, so it compares as bytes. */
struct exporter_key {
    struct address address;
    uint16_t protocol;
    uint32_t domain;
    uint8_t agent[16];
};

/* False if the datagram starts with no header that is known. */
bool header_read(struct text datagram, struct header *header);
struct exporter_key header_exporter(struct header header, const struct address *sender);

/* How many packets each counted one stands for, as far as the header says. */
uint32_t header_sampling(struct header header);

static inline uint32_t header_get(struct header header, struct span span) {
    return span.size == 2 ? get16(header.bytes + span.at) : get32(header.bytes + span.at);
}

static inline bool has_sets(enum flow_protocol protocol) {
    return protocol == NETFLOW_9 || protocol == IPFIX;
}
