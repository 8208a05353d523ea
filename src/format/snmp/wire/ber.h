/* The part of BER that SNMP uses (RFC 3417, section 8): one-byte tags and definite lengths. */
#pragma once

#include "base/buffer.h"

enum ber_tag {
    BER_INTEGER = 0x02,
    BER_OCTETS = 0x04,
    BER_NULL = 0x05,
    BER_OID = 0x06,
    BER_SEQUENCE = 0x30,
    BER_IP_ADDRESS = 0x40,
    BER_COUNTER32 = 0x41,
    BER_GAUGE32 = 0x42,
    BER_TIME_TICKS = 0x43,
    BER_OPAQUE = 0x44,
    BER_COUNTER64 = 0x46,
};

struct ber_value {
    uint8_t tag;
    struct text contents;
};

/* Takes the value that starts `rest`. Lengths may be longer than they need be. */
static inline bool ber_take_any(struct text *rest, struct ber_value *value) {
    const uint8_t *bytes = (const uint8_t *)rest->data;
    if (rest->size < 2)
        return false;
    size_t header = 2;
    uint64_t size = bytes[1];
    if (G_UNLIKELY(size & 0x80)) {
        header += size & 0x7f;
        if (header == 2 || header > MIN(rest->size, 2 + sizeof size))
            return false;
        size = 0;
        for (size_t i = 2; i < header; i++)
            size = size << 8 | bytes[i];
    }
    if (size > rest->size - header)
        return false;
    *value = (struct ber_value){bytes[0], {rest->data + header, size}};
    *rest = (struct text){text_end(value->contents), rest->size - header - size};
    return true;
}

static inline bool ber_take(struct text *rest, uint8_t tag, struct text *contents) {
    struct ber_value value;
    if (!ber_take_any(rest, &value) || value.tag != tag)
        return false;
    *contents = value.contents;
    return true;
}

/* These fail for contents that are empty or need over 64 bits. Agents often leave out the zero
 * that should lead a large unsigned number, so it is not required. */
bool ber_to_signed(struct text contents, int64_t *number);
bool ber_to_unsigned(struct text contents, uint64_t *number);

static inline bool ber_take_integer(struct text *rest, int64_t *number) {
    struct text contents;
    return ber_take(rest, BER_INTEGER, &contents) && ber_to_signed(contents, number);
}

/* What is added between these two becomes the contents of one value. */
size_t ber_begin(struct buffer *out, uint8_t tag);
void ber_end(struct buffer *out, size_t begun);

void ber_add(struct buffer *out, uint8_t tag, struct text contents);
void ber_add_number(struct buffer *out, uint8_t tag, int64_t number);
