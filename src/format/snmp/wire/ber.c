#include "format/snmp/wire/ber.h"

static uint64_t shift_in(uint64_t bits, struct text contents) {
    for (size_t i = 0; i < contents.size; i++)
        bits = bits << 8 | (uint8_t)contents.data[i];
    return bits;
}

bool ber_to_signed(struct text contents, int64_t *number) {
    if (!contents.size || contents.size > sizeof *number)
        return false;
    *number = (int64_t)shift_in(*contents.data & 0x80 ? UINT64_MAX : 0, contents);
    return true;
}

bool ber_to_unsigned(struct text contents, uint64_t *number) {
    if (!contents.size || contents.size > sizeof *number + !*contents.data)
        return false;
    *number = shift_in(0, contents);
    return true;
}

size_t ber_begin(struct buffer *out, uint8_t tag) {
    buffer_add(out, (uint8_t[]){tag, 0}, 2);
    return out->size;
}

static void put_big_endian(char *bytes, size_t size, uint64_t bits) {
    for (size_t i = size; i-- > 0; bits >>= 8)
        bytes[i] = (char)bits;
}

void ber_end(struct buffer *out, size_t begun) {
    size_t size = out->size - begun;
    if (size < 0x80) {
        out->data[begun - 1] = (char)size;
        return;
    }
    size_t more = (g_bit_storage(size) + 7) / 8;
    buffer_reserve(out, more);
    memmove(out->data + begun + more, out->data + begun, size);
    out->data[begun - 1] = (char)(0x80 | more);
    put_big_endian(out->data + begun, more, size);
    out->size += more;
}

void ber_add(struct buffer *out, uint8_t tag, struct text contents) {
    size_t begun = ber_begin(out, tag);
    buffer_add_text(out, contents);
    ber_end(out, begun);
}

void ber_add_number(struct buffer *out, uint8_t tag, int64_t number) {
    char bytes[sizeof number];
    size_t size = g_bit_storage(number < 0 ? ~number : number) / 8 + 1;
    put_big_endian(bytes, size, number);
    ber_add(out, tag, (struct text){bytes, size});
}
