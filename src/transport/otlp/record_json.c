#include "transport/otlp/record_json.h"

#include "transport/otlp/schema.h"

#define BYTES(number) PB_KEY(number, WIRE_BYTES)

struct record {
    uint64_t time;
    uint64_t observed_time;
    uint32_t severity_number;
    uint32_t flags;
    struct text severity_text;
    struct text body;
    struct text attributes; /* the record from its first attribute to its last */
    struct text trace_id;
    struct text span_id;
    struct text event_name;
};

G_GNUC_NO_INLINE static char *put_escaped_string(char *to, struct text text) {
    struct buffer room = room_at(to);
    json_write_string(&room, text);
    return to + room.size;
}

static inline char *put_string(char *to, struct text text) {
    char *end = text.size ? put_ascii_string(to, text) : PUT(to, "\"\"");
    return end ? end : put_escaped_string(to, text);
}

/* Takes the place of the last comma, if there is one. */
static char *close_list(char *to, char closer) {
    to -= to[-1] == ',';
    *to = closer;
    return to + 1;
}

/* False unless the value is a string and nothing else, as most are. */
static inline bool read_string(struct text value, struct text *string) {
    struct pb_walk walk = pb_walk(value);
    bool is_string = pb_step_over(&walk, BYTES(VALUE_STRING)) && !walk.rest.size;
    *string = walk.bytes;
    return is_string;
}

/* NOLINTBEGIN(misc-no-recursion) */
static char *put_any_value(char *to, struct text value, size_t depth);

static inline char *put_value(char *to, struct text value, size_t depth) {
    struct text string;
    return read_string(value, &string) ? put_string(to, string) : put_any_value(to, value, depth);
}

/* The message's pairs of that number. Notes if one of them may name the event. */
static char *put_object(char *to, struct text message, uint32_t number, size_t depth,
                        bool *names_event) {
    to = PUT(to, "{");
    struct pb_walk walk = pb_walk(message);
    while (pb_step_to(&walk, BYTES(number))) {
        struct text key, value;
        if (!otlp_read_pair(walk.bytes, &key, &value))
            return NULL;
        *names_event |= text_equal(key, TEXT("event")) || text_equal(key, TEXT("event.name"));
        if (!(to = put_value(PUT(put_string(to, key), ":"), value, depth)))
            return NULL;
        to = PUT(to, ",");
    }
    return walk.is_broken ? NULL : close_list(to, '}');
}

static char *put_array(char *to, struct text array, size_t depth) {
    to = PUT(to, "[");
    struct pb_walk walk = pb_walk(array);
    while (pb_step_to(&walk, BYTES(LIST_VALUES))) {
        if (!(to = put_value(to, walk.bytes, depth)))
            return NULL;
        to = PUT(to, ",");
    }
    return walk.is_broken ? NULL : close_list(to, ']');
}

/* Puts nothing for a field that it does not know. */
static char *put_choice(char *to, const struct pb_walk *field, size_t depth) {
    struct buffer room = room_at(to);
    switch (field->key) {
    case BYTES(VALUE_STRING):
        return put_string(to, field->bytes);
    case PB_KEY(VALUE_BOOL, WIRE_VARINT):
        return field->number ? PUT(to, "true") : PUT(to, "false");
    case BYTES(VALUE_ARRAY):
        return depth < DEEPEST_VALUE ? put_array(to, field->bytes, depth + 1) : NULL;
    case BYTES(VALUE_MAP):
        return depth < DEEPEST_VALUE
                   ? put_object(to, field->bytes, LIST_VALUES, depth + 1, &(bool){false})
                   : NULL;
    case PB_KEY(VALUE_INT, WIRE_VARINT):
        json_write_integer(&room, (int64_t)field->number);
        break;
    case PB_KEY(VALUE_DOUBLE, WIRE_64):
        json_write_double_bits(&room, field->number);
        break;
    case BYTES(VALUE_BYTES):
        json_write_base64(&room, field->bytes);
        break;
    default:
        break;
    }
    return to + room.size;
}

G_GNUC_NO_INLINE static char *put_any_value(char *to, struct text value, size_t depth) {
    char *end = PUT(to, "null");
    struct pb_walk walk = pb_walk(value);
    while (end && pb_step(&walk)) {
        char *own_end = put_choice(to, &walk, depth); /* of several, the last counts */
        end = own_end == to ? end : own_end;
    }
    return walk.is_broken ? NULL : end;
}
/* NOLINTEND(misc-no-recursion) */

/* Puts nothing if there are none. */
static inline char *put_attributes(char *to, struct text message, uint32_t number,
                                   bool *names_event) {
    char *start = PUT(to, "\"attributes\":");
    char *end = put_object(start, message, number, 0, names_event);
    return !end ? NULL : end == start + strlen("{}") ? to : PUT(end, ",");
}

/* Each of these puts nothing for an empty value. */
static inline char *put_text(char *to, struct text key, struct text text) {
    return text.size ? PUT(put_string(put(to, key), text), ",") : to;
}

static inline char *put_number(char *to, struct text key, uint32_t number) {
    return number ? PUT(put_count(put(to, key), number), ",") : to;
}

static inline char *put_id(char *to, struct text key, struct text id) {
    if (!id.size)
        return to;
    struct buffer room = room_at(put(to, key));
    json_write_hex(&room, id, TEXT(""));
    return PUT(room.data + room.size, ",");
}

static inline bool is_time(uint64_t time) {
    return time && time <= INT64_MAX;
}

static inline char *put_moment(char *to, struct text key, uint64_t time,
                               struct recent_second *recent) {
    return is_time(time) ? PUT(put_time(PUT(put(to, key), "\""), time, recent), "Z\",") : to;
}

static bool is_utf8(struct text text) {
    uint64_t high = 0;
    for (size_t at = 0; at < text.size; at += LANE_BYTES)
        high |= ~lane_at_most(lane_load(text.data + at), 0x7f) &
                bits_below(MIN(text.size - at, LANE_BYTES));
    return !high || g_utf8_validate_len(text.data, text.size, NULL);
}

static inline char *put_body(char *to, struct text value, struct outline *outline) {
    bool is_string = read_string(value, &outline->body);
    char *end = is_string ? put_ascii_string(to, outline->body) : NULL;
    outline->has_plain_body = end == to + outline->body.size + strlen("\"\"");
    outline->tells_all = end || (is_string && is_utf8(outline->body));
    return end         ? end
           : is_string ? put_escaped_string(to, outline->body)
                       : put_any_value(to, value, 0);
}

static inline void take_field(const struct pb_walk *walk, struct record *record) {
    switch (walk->key) {
    case PB_KEY(RECORD_TIME, WIRE_64):
        record->time = walk->number;
        break;
    case PB_KEY(RECORD_OBSERVED_TIME, WIRE_64):
        record->observed_time = walk->number;
        break;
    case PB_KEY(RECORD_SEVERITY_NUMBER, WIRE_VARINT):
        record->severity_number = walk->number;
        break;
    case PB_KEY(RECORD_FLAGS, WIRE_32):
        record->flags = walk->number;
        break;
    case BYTES(RECORD_SEVERITY_TEXT):
        record->severity_text = walk->bytes;
        break;
    case BYTES(RECORD_BODY):
        record->body = walk->bytes;
        break;
    case BYTES(RECORD_ATTRIBUTES):
        record->attributes = text_between(
            record->attributes.size ? record->attributes.data : walk->start, walk->rest.data);
        break;
    case BYTES(RECORD_TRACE_ID):
        record->trace_id = walk->bytes;
        break;
    case BYTES(RECORD_SPAN_ID):
        record->span_id = walk->bytes;
        break;
    case BYTES(RECORD_EVENT_NAME):
        record->event_name = walk->bytes;
        break;
    default:
        break;
    }
}

static inline void take_if_next(struct pb_walk *walk, uint32_t key, struct record *record) {
    while (pb_step_over(walk, key))
        take_field(walk, record);
}

/* Fields mostly come in the order of their numbers, and are read far faster when expected. */
static inline bool read_record(struct text bytes, struct record *record) {
    struct pb_walk walk = pb_walk(bytes);
    take_if_next(&walk, PB_KEY(RECORD_TIME, WIRE_64), record);
    take_if_next(&walk, PB_KEY(RECORD_SEVERITY_NUMBER, WIRE_VARINT), record);
    take_if_next(&walk, BYTES(RECORD_SEVERITY_TEXT), record);
    take_if_next(&walk, BYTES(RECORD_BODY), record);
    take_if_next(&walk, BYTES(RECORD_ATTRIBUTES), record);
    while (pb_step(&walk))
        take_field(&walk, record);
    return !walk.is_broken;
}

__attribute__((flatten)) char *
otlp_put_record(char *to, struct text bytes, struct recent_times *recent, struct outline *outline) {
    struct record record = {0};
    bool names_event = false;
    if (!read_record(bytes, &record))
        return NULL;
    to = put_moment(to, TEXT("\"timestamp\":"), record.time ? record.time : record.observed_time,
                    &recent->own);
    to = put_moment(to, TEXT("\"observed_timestamp\":"), record.observed_time, &recent->observed);
    to = put_text(to, TEXT("\"severity_text\":"), record.severity_text);
    to = put_number(to, TEXT("\"severity_number\":"), record.severity_number);
    to = put_body(PUT(to, "\"body\":"), record.body, outline);
    if (!to ||
        !(to = put_attributes(PUT(to, ","), record.attributes, RECORD_ATTRIBUTES, &names_event)))
        return NULL;
    outline->severity_text = record.severity_text;
    outline->severity_number = record.severity_number;
    outline->has_observed_time = is_time(record.observed_time);
    outline->tells_all &= !names_event && !record.event_name.size;
    to = put_text(to, TEXT("\"event_name\":"), record.event_name);
    to = put_id(to, TEXT("\"trace_id\":"), record.trace_id);
    to = put_id(to, TEXT("\"span_id\":"), record.span_id);
    return put_number(to, TEXT("\"flags\":"), record.flags);
}

char *otlp_put_resource(char *to, struct text resource) {
    to = put_object(PUT(to, "\"resource\":"), resource, RESOURCE_ATTRIBUTES, 0, &(bool){false});
    return to ? PUT(to, ",") : NULL;
}

char *otlp_put_scope(char *to, struct text scope) {
    if (!scope.size)
        return to;
    to = put_text(PUT(to, "\"scope\":{"), TEXT("\"name\":"), pb_bytes_in(scope, SCOPE_NAME));
    to = put_text(to, TEXT("\"version\":"), pb_bytes_in(scope, SCOPE_VERSION));
    to = put_attributes(to, scope, SCOPE_ATTRIBUTES, &(bool){false});
    return to ? PUT(close_list(to, '}'), ",") : NULL;
}
