#include "base/json.h"

#include "base/timestamp.h"

#include <math.h>

json_t *json_from_text(struct text text) {
    g_autofree char *valid = g_utf8_make_valid(text.size ? text.data : "", (gssize)text.size);
    return json_string_nocheck(valid);
}

json_t *json_from_time(weir_time wall) {
    char text[RFC3339_SIZE];
    timestamp_format(wall, text);
    return json_string_nocheck(text);
}

json_t *json_from_rate(double rate) {
    double scale = rate < 1 ? 10000 : 100;
    return json_real(round(rate * scale) / scale);
}

static int append(const char *data, size_t size, void *out) {
    buffer_add(out, data, size);
    return 0;
}

void json_write(struct buffer *out, const json_t *value) {
    json_dump_callback(value, append, out,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

/* Writes the character that starts `text` and is not plain ASCII; returns the bytes it took. */
static size_t write_special(struct buffer *out, struct text text) {
    gunichar c = (unsigned char)*text.data;
    size_t size = 1;
    if (c >= 0x80) {
        c = g_utf8_get_char_validated(text.data, (gssize)text.size);
        if (g_unichar_validate(c))
            size = g_utf8_next_char(text.data) - text.data;
        else
            c = 0xfffd;
    }
    char *end = buffer_reserve(out, sizeof "\\u0000");
    if (c == '"' || c == '\\') {
        end[0] = '\\';
        end[1] = (char)c;
        out->size += 2;
    } else if (c < 0xa0) { /* the C1 controls too, which a terminal would obey */
        out->size += g_snprintf(end, sizeof "\\u0000", "\\u%04x", c);
    } else {
        out->size += g_unichar_to_utf8(c, end);
    }
    return size;
}

static bool is_plain(char c) {
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

/* How much of the text, which need not be padded, can be written as it is. */
static size_t plain_size(struct text text) {
    typedef unsigned char piece __attribute__((vector_size(16)));
    size_t size = 0;
    for (piece bytes; size + sizeof bytes <= text.size; size += sizeof bytes) {
        uint64_t halves[2];
        memcpy(&bytes, text.data + size, sizeof bytes);
        bytes = (piece)((bytes - ' ' > '~' - ' ') | (bytes == '"') | (bytes == '\\'));
        memcpy(halves, &bytes, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    while (size < text.size && is_plain(text.data[size]))
        size++;
    return size;
}

void json_write_string(struct buffer *out, struct text text) {
    JSON_WRITE_RAW(out, "\"");
    while (text.size) {
        size_t plain = plain_size(text);
        buffer_add(out, text.data, plain);
        text = text_after(text, plain);
        if (text.size)
            text = text_after(text, write_special(out, text));
    }
    JSON_WRITE_RAW(out, "\"");
}

void json_write_key(struct buffer *out, const char *key) {
    if (out->data[out->size - 1] != '{')
        JSON_WRITE_RAW(out, ",");
    JSON_WRITE_RAW(out, "\"");
    buffer_add_text(out, text_of(key));
    JSON_WRITE_RAW(out, "\":");
}

void json_write_hex(struct buffer *out, struct text bytes, struct text separator) {
    static const char digits[] = "0123456789abcdef";
    JSON_WRITE_RAW(out, "\"");
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        buffer_add(out, separator.data, i ? separator.size : 0);
        buffer_add(out, (char[]){digits[byte >> 4], digits[byte & 0xf]}, 2);
    }
    JSON_WRITE_RAW(out, "\"");
}

void json_write_count(struct buffer *out, uint64_t count) {
    char digits[20];
    char *first = digits + sizeof digits;
    do
        *--first = (char)('0' + count % 10);
    while (count /= 10);
    buffer_add(out, first, digits + sizeof digits - first);
}

void json_write_seconds(struct buffer *out, weir_time time) {
    uint64_t microseconds = time > 0 ? time / 1000 : 0;
    json_write_count(out, microseconds / 1000000);
    size_t point = out->size;
    json_write_count(out, 1000000 + microseconds % 1000000);
    out->data[point] = '.';
    while (out->size > point + 2 && out->data[out->size - 1] == '0')
        out->size--;
}
