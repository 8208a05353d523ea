#include "format/snmp/wire/oid.h"

#include "base/json.h"

void oid_add_number(struct buffer *oid, uint64_t number) {
    for (size_t septet = (g_bit_storage(number) + 6) / 7; septet-- > 0;)
        buffer_add(oid, &(uint8_t){(number >> 7 * septet & 0x7f) | (septet ? 0x80 : 0)}, 1);
}

bool oid_parse(const char *dotted, struct buffer *oid) {
    g_auto(GStrv) parts = g_strsplit(dotted + (*dotted == '.'), ".", -1);
    guint64 first = 0;
    if (g_strv_length(parts) < 2 || !g_ascii_string_to_unsigned(parts[0], 10, 0, 2, &first, NULL))
        return false;
    for (size_t i = 1; parts[i]; i++) {
        guint64 number;
        if (!g_ascii_string_to_unsigned(parts[i], 10, 0, UINT32_MAX, &number, NULL))
            return false;
        oid_add_number(oid, i == 1 ? 40 * first + number : number);
    }
    return true;
}

static uint64_t take_number(struct text *rest) {
    uint64_t number = 0;
    for (uint8_t byte = 0x80; byte & 0x80 && rest->size; *rest = text_after(*rest, 1)) {
        byte = *rest->data;
        number = number << 7 | (byte & 0x7f);
    }
    return number;
}

void oid_spell_suffix(struct text suffix, struct buffer *out) {
    while (suffix.size) {
        json_write_count(out, take_number(&suffix));
        buffer_add(out, ".", suffix.size > 0);
    }
}

void oid_spell(struct text oid, struct buffer *out) {
    if (!oid.size)
        return;
    uint64_t first_two = take_number(&oid);
    uint64_t first = MIN(first_two / 40, 2);
    json_write_count(out, first);
    buffer_add(out, ".", 1);
    json_write_count(out, first_two - 40 * first);
    buffer_add(out, ".", oid.size > 0);
    oid_spell_suffix(oid, out);
}
