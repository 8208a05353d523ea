#include "format/flow/wire/record.h"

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

static inline uint64_t number_at(const char *record, struct place place) {
    return place.size ? get_number(record + place.at, place.size) : 0;
}

/* A template with both families leaves the unused one zero. */
static inline struct ip address_at(const char *record, struct place v4, struct place v6) {
    if (v4.size && (!v6.size || get32(record + v4.at)))
        return ip_from(record + v4.at, 4);
    return v6.size ? ip_from(record + v6.at, 16) : (struct ip){{0, 0}};
}

void template_read(const struct template *template, struct text record, struct flow *flow) {
    struct places room;
    const struct place *of = template_locate(template, record, &room)->of;
    const char *data = record.data;
    flow->source = address_at(data, of[ROLE_SOURCE_V4], of[ROLE_SOURCE_V6]);
    flow->destination = address_at(data, of[ROLE_DESTINATION_V4], of[ROLE_DESTINATION_V6]);
    flow->packets = number_at(data, of[ROLE_PACKETS]);
    flow->bytes = number_at(data, of[ROLE_BYTES]);
    flow->source_as = number_at(data, of[ROLE_SOURCE_AS]);
    flow->destination_as = number_at(data, of[ROLE_DESTINATION_AS]);
    flow->source_port = number_at(data, of[ROLE_SOURCE_PORT]);
    flow->destination_port = number_at(data, of[ROLE_DESTINATION_PORT]);
    flow->protocol = number_at(data, of[ROLE_PROTOCOL]);
    flow->is_device_event = of[ROLE_DEVICE_EVENT].size;
    flow->sampling = number_at(data, of[ROLE_SAMPLING_INTERVAL]);
    /* RFC 5477: so many packets are taken, and then so many skipped. */
    if (flow->sampling && of[ROLE_SAMPLING_SPACE].size)
        flow->sampling = 1 + number_at(data, of[ROLE_SAMPLING_SPACE]) / flow->sampling;
}
