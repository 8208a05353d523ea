#include "format/flow/wire/record.h"

#include "format/flow/wire/sampled.h"
#include "scan/vector.h"

enum { LONG_VALUE = 255 };

bool field_take(const struct field *field, struct text *rest, struct text *value) {
    if (field->size != VARIABLE_SIZE)
        return take_bytes(rest, field->size, value);
    if (!take_bytes(rest, 1, value))
        return false;
    if ((uint8_t)*value->data < LONG_VALUE)
        return take_bytes(rest, (uint8_t)*value->data, value);
    return take_bytes(rest, 2, value) && take_bytes(rest, get16(value->data), value);
}

bool template_take_record(const struct template *template, struct text *rest, struct text *record) {
    if (!template->is_variable)
        return take_bytes(rest, template->least_size, record);
    const char *start = rest->data;
    for (size_t i = 0; i < template->field_count; i++)
        if (!field_take(&template->fields[i], rest, record))
            return false;
    *record = text_between(start, rest->data);
    return true;
}

const struct places *template_locate(const struct template *template, struct text record,
                                     struct places *room) {
    if (!template->is_variable)
        return &template->places;
    *room = (struct places){0};
    struct text rest = record;
    struct text value;
    const struct field *end = template->fields + template->field_count;
    for (const struct field *field = template->fields;
         field < end && field_take(field, &rest, &value); field++)
        room->of[field->role] = (struct place){value.data - record.data, value.size};
    return room;
}

/* A number's place, in the form that is quickest to read, with no branch for one that is absent. */
struct cut {
    uint64_t mask;
    uint32_t at;
    uint32_t shift;
};

static inline struct cut cut_of(struct place place) {
    return place.size ? (struct cut){UINT64_MAX, place.at, 64 - 8 * place.size} : (struct cut){0};
}

static inline uint64_t cut_from(const char *record, struct cut cut) {
    return get_number(record + cut.at, sizeof(uint64_t)) >> cut.shift & cut.mask;
}

static inline uint64_t number_at(const char *record, struct place place) {
    return cut_from(record, cut_of(place));
}

/* A template with both families leaves the unused one zero. */
static inline struct ip address_at(const char *record, struct place v4, struct place v6) {
    if (v4.size && (!v6.size || get32(record + v4.at)))
        return ip_from(record + v4.at, 4);
    return v6.size ? ip_from(record + v6.at, 16) : (struct ip){{0, 0}};
}

static double probability_at(const char *record, struct place place) {
    uint64_t bits = number_at(record, place);
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return place.size == sizeof(float) ? narrow.value : wide.value;
}

/* 0 unless the two make sense. */
static uint32_t one_in(double taken, double all) {
    return taken > 0 && all >= taken ? (uint32_t)MIN(all / taken + 0.5, UINT32_MAX) : 0;
}

static uint32_t rate_by_turns(const char *record, struct place taken, struct place skipped) {
    double part = (double)number_at(record, taken);
    return skipped.size ? one_in(part, part + (double)number_at(record, skipped)) : 0;
}

/* RFC 5477 has four ways to state it, and NetFlow two. A template may have several, with zeros in
 * those that do not apply. Some exporters give the rate itself as the packets taken. */
G_GNUC_NO_INLINE static uint32_t stated_rate(const char *record, const struct place *of) {
    const uint32_t rates[] = {
        one_in(1, (double)number_at(record, of[ROLE_ONE_IN])),
        one_in(1, (double)number_at(record, of[ROLE_SAMPLER_ONE_IN])),
        rate_by_turns(record, of[ROLE_PACKETS_TAKEN], of[ROLE_PACKETS_SKIPPED]),
        one_in(of[ROLE_SAMPLE_SIZE].size ? (double)number_at(record, of[ROLE_SAMPLE_SIZE]) : 1,
               (double)number_at(record, of[ROLE_POPULATION])),
        one_in(probability_at(record, of[ROLE_PROBABILITY]), 1),
        rate_by_turns(record, of[ROLE_TIME_TAKEN], of[ROLE_TIME_SKIPPED]),
        one_in(1, (double)number_at(record, of[ROLE_PACKETS_TAKEN])),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++)
        if (rates[i])
            return rates[i];
    return 0;
}

/* Such a record is one packet, unless it has counters that say otherwise. */
G_GNUC_NO_INLINE static void read_packet(const char *record, const struct place *of,
                                         struct flow *flow) {
    struct place frame = of[ROLE_FRAME];
    struct place packet = of[ROLE_IP_PACKET];
    if (packet.size)
        sampled_read_ip((struct text){record + packet.at, packet.size}, flow);
    else
        sampled_read_ethernet((struct text){record + frame.at, frame.size}, flow);
    uint64_t frame_size = number_at(record, of[ROLE_FRAME_SIZE]);
    flow->packets = MAX(flow->packets, 1);
    if (!flow->bytes)
        flow->bytes = flow->packets * (frame_size ? frame_size : flow->packet_size);
}

struct sampler_name template_read_sampler(const struct template *template, struct text record) {
    struct places room;
    const struct place *of = template_locate(template, record, &room)->of;
    return (struct sampler_name){.has_id = of[ROLE_SAMPLER].size,
                                 .has_interface = of[ROLE_INTERFACE].size,
                                 .id = number_at(record.data, of[ROLE_SAMPLER]),
                                 .interface = number_at(record.data, of[ROLE_INTERFACE])};
}

static inline void read_fields(const struct place *of, const struct text *records, size_t count,
                               struct flow *restrict flows) {
    const struct place source_v4 = of[ROLE_SOURCE_V4], source_v6 = of[ROLE_SOURCE_V6];
    const struct place target_v4 = of[ROLE_DESTINATION_V4], target_v6 = of[ROLE_DESTINATION_V6];
    const struct cut packets = cut_of(of[ROLE_PACKETS]), bytes = cut_of(of[ROLE_BYTES]);
    const struct cut source_as = cut_of(of[ROLE_SOURCE_AS]);
    const struct cut target_as = cut_of(of[ROLE_DESTINATION_AS]);
    const struct cut source_port = cut_of(of[ROLE_SOURCE_PORT]);
    const struct cut target_port = cut_of(of[ROLE_DESTINATION_PORT]);
    const struct cut protocol = cut_of(of[ROLE_PROTOCOL]), flags = cut_of(of[ROLE_TCP_FLAGS]);
    const bool is_device_event = of[ROLE_DEVICE_EVENT].size;
    for (size_t i = 0; i < count; i++) {
        const char *record = records[i].data;
        struct flow *flow = &flows[i];
        flow->source = address_at(record, source_v4, source_v6);
        flow->destination = address_at(record, target_v4, target_v6);
        flow->packets = cut_from(record, packets);
        flow->bytes = cut_from(record, bytes);
        flow->source_as = cut_from(record, source_as);
        flow->destination_as = cut_from(record, target_as);
        flow->source_port = cut_from(record, source_port);
        flow->destination_port = cut_from(record, target_port);
        flow->protocol = cut_from(record, protocol);
        flow->tcp_flags = cut_from(record, flags);
        flow->packet_size = flow->sampling = 0;
        flow->is_device_event = is_device_event;
    }
}

/* For records whose fields are all in the same places. */
static inline void read_alike(const struct template *template, const struct place *of,
                              const struct text *records, size_t count, struct flow *flows) {
    read_fields(of, records, count, flows);
    for (size_t i = 0; template->states_rate && i < count; i++)
        flows[i].sampling = stated_rate(records[i].data, of);
    for (size_t i = 0; template->has_packet && i < count; i++)
        read_packet(records[i].data, of, &flows[i]);
}

HOT_LOOP void template_read_all(const struct template *template, const struct text *records,
                                size_t count, struct flow *restrict flows) {
    struct places room;
    size_t alike = template->is_variable ? 1 : count;
    for (size_t i = 0; i < count; i += alike)
        read_alike(template, template_locate(template, records[i], &room)->of, &records[i], alike,
                   &flows[i]);
}

void template_read(const struct template *template, struct text record, struct flow *flow) {
    template_read_all(template, &record, 1, flow);
}
