#include "format/flow/wire/header.h"

enum { SFLOW_VERSION = 5, NETFLOW_5_SAMPLING_AT = 22, NETFLOW_5_SAMPLING_MASK = 0x3fff };

static const struct header_shape NETFLOW_5_SHAPE = {NETFLOW_5, "netflow5", 24,    {2, 2},
                                                    {16, 4},   {20, 2},    {0, 0}};
static const struct header_shape NETFLOW_9_SHAPE = {NETFLOW_9, "netflow9", 20,    {2, 2},
                                                    {12, 4},   {16, 4},    {0, 0}};
static const struct header_shape IPFIX_SHAPE = {IPFIX,  "ipfix", 16,    {2, 2},
                                                {8, 4}, {12, 4}, {0, 0}};
/* By the type of the agent's address: unknown, IPv4 or IPv6. */
static const struct header_shape SFLOW_SHAPES[] = {
    {SFLOW, "sflow5", 24, {20, 4}, {12, 4}, {8, 4}, {8, 0}},
    {SFLOW, "sflow5", 28, {24, 4}, {16, 4}, {12, 4}, {8, 4}},
    {SFLOW, "sflow5", 40, {36, 4}, {28, 4}, {24, 4}, {8, 16}},
};

/* sFlow's version has 32 bits and the others' 16, so its first two bytes are zero. */
static const struct header_shape *shape_of(const char *first_eight) {
    uint32_t address_type = get32(first_eight + 4);
    if (get32(first_eight) == SFLOW_VERSION)
        return address_type < G_N_ELEMENTS(SFLOW_SHAPES) ? &SFLOW_SHAPES[address_type] : NULL;
    switch (get16(first_eight)) {
    case 5:
        return &NETFLOW_5_SHAPE;
    case 9:
        return &NETFLOW_9_SHAPE;
    case 10:
        return &IPFIX_SHAPE;
    default:
        return NULL;
    }
}

bool header_read(struct text datagram, struct header *header) {
    *header = (struct header){datagram.size >= 8 ? shape_of(datagram.data) : NULL, datagram.data};
    return header->shape && datagram.size >= header->shape->size;
}

struct exporter_key header_exporter(struct header header, const struct address *sender) {
    const struct header_shape *shape = header.shape;
    struct exporter_key key = {*sender, shape->protocol, header_get(header, shape->domain), {0}};
    memcpy(key.agent, header.bytes + shape->agent.at, shape->agent.size);
    return key;
}

uint32_t header_sampling(struct header header) {
    if (header.shape->protocol != NETFLOW_5)
        return 1;
    return MAX(1, get16(header.bytes + NETFLOW_5_SAMPLING_AT) & NETFLOW_5_SAMPLING_MASK);
}
