#include "transport/kafka/headers.h"

#include "base/hash.h"

/* Other programs read these, and topics keep them: a new meaning needs a new name. */
#define SENDER TEXT("weir.sender")
#define ARRIVAL TEXT("weir.arrival")
#define REASON TEXT("weir.reason")

enum { MICROSECOND = 1000 };

static void add(rd_kafka_headers_t *headers, struct text name, struct text value) {
    rd_kafka_header_add(headers, name.data, (ssize_t)name.size, value.data, (ssize_t)value.size);
}

rd_kafka_headers_t *headers_for(const struct event *event) {
    rd_kafka_headers_t *headers = rd_kafka_headers_new(3);
    char digits[ARRIVAL_DIGITS];
    char *end = digits + sizeof digits;
    char *first = end;
    for (uint64_t rest = event->arrival.wall / MICROSECOND; rest && first > digits; rest /= 10)
        *--first = (char)('0' + rest % 10);
    add(headers, ARRIVAL, text_between(first, end));
    if (address_is_set(&event->sender->address))
        add(headers, SENDER, sender_name(event->sender));
    if (event_is_rejected(event))
        add(headers, REASON, text_of(weir_reason_name(event->reason)));
    return headers;
}

static bool read_arrival(struct text digits, struct recent_headers *recent, weir_time *arrival) {
    weir_time microseconds = 0;
    if (!digits.size || digits.size > ARRIVAL_DIGITS)
        return false;
    if (digits.size == ARRIVAL_DIGITS && recent->arrival &&
        memcmp(digits.data, recent->arrival_digits, ARRIVAL_DIGITS) == 0) {
        *arrival = recent->arrival;
        return true;
    }
    for (size_t i = 0; i < digits.size; i++) {
        if (!is_digit(digits.data[i]))
            return false;
        microseconds = 10 * microseconds + (digits.data[i] - '0');
    }
    *arrival = MIN(microseconds, INT64_MAX / 2 / MICROSECOND) * MICROSECOND;
    if (digits.size == ARRIVAL_DIGITS) {
        memcpy(recent->arrival_digits, digits.data, ARRIVAL_DIGITS);
        recent->arrival = *arrival;
    }
    return true;
}

/* What came from a file or a local socket has no address, but its key still tells it apart. */
static void name_after_key(const rd_kafka_message_t *record, struct sender *sender) {
    g_autofree char *name =
        text_printable_within((struct text){record->key, record->key_len}, SENDER_NAME_SIZE - 1);
    *sender = sender_named(name);
}

static bool read_sender(struct text name, struct recent_headers *recent, struct sender *sender) {
    struct sender *place = &recent->senders[hash_text(name, 0) % G_N_ELEMENTS(recent->senders)];
    if (!text_equal(sender_name(place), name)) {
        struct address address;
        if (!address_parse(name, &address))
            return false;
        *place = sender_at(address);
    }
    *sender = *place;
    return address_is_set(&place->address);
}

bool headers_read(const rd_kafka_message_t *record, struct recent_headers *recent,
                  struct sender *sender, weir_time *arrival) {
    rd_kafka_headers_t *headers;
    if (rd_kafka_message_headers(record, &headers))
        return false;
    const char *name;
    const void *data;
    size_t size;
    bool is_from_weir = false;
    bool has_sender = false;
    for (size_t i = 0; !rd_kafka_header_get_all(headers, i, &name, &data, &size); i++) {
        if (data && strcmp(name, ARRIVAL.data) == 0)
            is_from_weir = read_arrival((struct text){data, size}, recent, arrival);
        else if (data && strcmp(name, SENDER.data) == 0)
            has_sender = read_sender((struct text){data, size}, recent, sender);
    }
    if (has_sender || !is_from_weir || !record->key_len)
        return has_sender;
    name_after_key(record, sender);
    return true;
}
