#include "format/flow/wire/sflow.h"

enum { FLOW_SAMPLE = 1, EXPANDED_FLOW_SAMPLE = 3 };
enum { RAW_HEADER = 1, IPV4_DATA = 3, IPV6_DATA = 4, GATEWAY_DATA = 1003 };
enum { HEADER_ETHERNET = 1, HEADER_IPV4 = 11, HEADER_IPV6 = 12 };
enum { ETHER_IPV4 = 0x0800, ETHER_IPV6 = 0x86dd, ETHER_MPLS = 0x8847 };
enum { TAG_AND_LENGTH = 8 };

static bool is_expanded(struct text sample) {
    return get32(sample.data) == EXPANDED_FLOW_SAMPLE;
}

static size_t records_at(struct text sample) {
    return is_expanded(sample) ? 52 : 40;
}

bool sflow_is_flow_sample(struct text sample) {
    return get32(sample.data) == FLOW_SAMPLE || is_expanded(sample);
}

size_t sflow_sampling_rate_at(struct text sample) {
    return is_expanded(sample) ? 20 : 16;
}

uint32_t sflow_data_source(struct text sample) {
    uint32_t first = get32(sample.data + 12);
    return is_expanded(sample) ? first << 24 ^ get32(sample.data + 16) : first;
}

static bool take_tagged(struct text *rest, struct text *whole) {
    return rest->size >= TAG_AND_LENGTH &&
           take_bytes(rest, TAG_AND_LENGTH + ((size_t)get32(rest->data + 4) + 3) / 4 * 4, whole);
}

bool sflow_take_sample(struct text *rest, struct text *sample) {
    if (!take_tagged(rest, sample))
        return false;
    if (!sflow_is_flow_sample(*sample))
        return true;
    if (sample->size < records_at(*sample))
        return false;
    struct text records = text_after(*sample, records_at(*sample));
    struct text record;
    for (uint32_t left = get32(records.data - 4); left; left--)
        if (!take_tagged(&records, &record))
            return false;
    return true;
}

static void read_ports(struct text segment, struct flow *flow) {
    bool has_ports = flow->protocol == IPPROTO_TCP || flow->protocol == IPPROTO_UDP ||
                     flow->protocol == IPPROTO_SCTP;
    if (has_ports && segment.size >= 4) {
        flow->source_port = get16(segment.data);
        flow->destination_port = get16(segment.data + 2);
    }
}

static void read_ipv4(struct text packet, struct flow *flow) {
    const uint16_t fragment_offset = 0x1fff;
    flow->protocol = packet.data[9];
    flow->source = ip_from(packet.data + 12, 4);
    flow->destination = ip_from(packet.data + 16, 4);
    if (!(get16(packet.data + 6) & fragment_offset))
        read_ports(text_after(packet, (size_t)4 * (*packet.data & 0xf)), flow);
}

static void read_ipv6(struct text packet, struct flow *flow) {
    flow->protocol = packet.data[6];
    flow->source = ip_from(packet.data + 8, 16);
    flow->destination = ip_from(packet.data + 24, 16);
    struct text rest = text_after(packet, 40);
    while (rest.size >= 2 &&
           (flow->protocol == IPPROTO_HOPOPTS || flow->protocol == IPPROTO_ROUTING ||
            flow->protocol == IPPROTO_DSTOPTS)) {
        flow->protocol = *rest.data;
        rest = text_after(rest, (size_t)8 * (1 + (uint8_t)rest.data[1]));
    }
    read_ports(rest, flow);
}

static void read_ip(struct text packet, struct flow *flow) {
    if (packet.size >= 20 && (uint8_t)*packet.data >> 4 == 4)
        read_ipv4(packet, flow);
    else if (packet.size >= 40 && (uint8_t)*packet.data >> 4 == 6)
        read_ipv6(packet, flow);
}

static bool is_vlan_tag(uint16_t type) {
    return type == 0x8100 || type == 0x88a8 || type == 0x9100;
}

static void read_ethernet(struct text frame, struct flow *flow) {
    struct text rest = text_after(frame, 12);
    while (rest.size >= 2 && is_vlan_tag(get16(rest.data)))
        rest = text_after(rest, 4);
    uint16_t type = rest.size >= 2 ? get16(rest.data) : 0;
    rest = text_after(rest, 2);
    struct text label;
    bool more_labels = type == ETHER_MPLS;
    while (more_labels && take_bytes(&rest, 4, &label))
        more_labels = !(label.data[2] & 1);
    if (type == ETHER_IPV4 || type == ETHER_IPV6 || type == ETHER_MPLS)
        read_ip(rest, flow);
}

static void read_raw_header(struct text body, struct flow *flow) {
    if (body.size < 16)
        return;
    uint32_t link = get32(body.data);
    struct text packet = text_first(text_after(body, 16), get32(body.data + 12));
    flow->bytes = get32(body.data + 4);
    if (link == HEADER_ETHERNET)
        read_ethernet(packet, flow);
    else if (link == HEADER_IPV4 || link == HEADER_IPV6)
        read_ip(packet, flow);
}

static void read_ip_data(struct text body, size_t address_size, struct flow *flow) {
    if (body.size < 16 + 2 * address_size || ip_is_set(flow->source))
        return;
    const char *addresses = body.data + 8;
    flow->bytes = flow->bytes ? flow->bytes : get32(body.data);
    flow->protocol = get32(body.data + 4);
    flow->source = ip_from(addresses, address_size);
    flow->destination = ip_from(addresses + address_size, address_size);
    flow->source_port = get32(addresses + 2 * address_size);
    flow->destination_port = get32(addresses + 2 * address_size + 4);
}

/* The destination's AS ends the path; with no path, it is the router's own. */
static void read_gateway(struct text body, struct flow *flow) {
    static const size_t next_hop_sizes[] = {0, 4, 16};
    struct text fixed;
    if (body.size < 4 || get32(body.data) >= G_N_ELEMENTS(next_hop_sizes))
        return;
    body = text_after(body, 4 + next_hop_sizes[get32(body.data)]);
    if (!take_bytes(&body, 16, &fixed))
        return;
    flow->destination_as = get32(fixed.data);
    flow->source_as = get32(fixed.data + 4);
    struct text head, path;
    for (uint32_t left = get32(fixed.data + 12);
         left && take_bytes(&body, 8, &head) &&
         take_bytes(&body, (size_t)4 * get32(head.data + 4), &path);
         left--)
        flow->destination_as = path.size ? get32(text_end(path) - 4) : flow->destination_as;
}

void sflow_read(struct text sample, struct flow *flow) {
    *flow = (struct flow){.packets = 1,
                          .sampling = get32(sample.data + sflow_sampling_rate_at(sample))};
    struct text records = text_after(sample, records_at(sample));
    struct text record;
    for (uint32_t left = get32(records.data - 4); left && take_tagged(&records, &record); left--) {
        uint32_t tag = get32(record.data);
        struct text body = text_after(record, TAG_AND_LENGTH);
        if (tag == RAW_HEADER)
            read_raw_header(body, flow);
        else if (tag == IPV4_DATA || tag == IPV6_DATA)
            read_ip_data(body, tag == IPV4_DATA ? 4 : 16, flow);
        else if (tag == GATEWAY_DATA)
            read_gateway(body, flow);
    }
}

size_t sflow_frame_length_at(struct text sample, uint32_t *captured) {
    struct text records = text_after(sample, records_at(sample));
    struct text record;
    for (uint32_t left = get32(records.data - 4); left && take_tagged(&records, &record); left--) {
        if (get32(record.data) == RAW_HEADER && record.size >= TAG_AND_LENGTH + 16) {
            *captured = get32(record.data + TAG_AND_LENGTH + 12);
            return record.data + TAG_AND_LENGTH + 4 - sample.data;
        }
    }
    return 0;
}
