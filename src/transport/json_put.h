/* For inputs that turn each of their records into JSON. What is put goes to `to`, where there must
 * be room and TEXT_PADDING more, and its end is returned. */
#pragma once

#include "base/json.h"
#include "base/timestamp.h"
#include "scan/vector.h"

void json_write_integer(struct buffer *out, int64_t number);
/* A finite one, in as few digits as give it back at its precision, and never as a whole number. */
void json_write_real(struct buffer *out, double number, bool is_single);

#define PUT(to, literal) put(to, TEXT(literal))

static inline char *put(char *to, struct text text) {
    return (char *)memcpy(to, text.data, text.size) + text.size;
}

/* For a short text of any size, where a call would cost more than the copy. */
static inline char *put_padded(char *to, struct text text) {
    padded_copy_to(to, text);
    return to + text.size;
}

/* Lets the usual writers put the rarer things. The room is there, so it never grows. */
static inline struct buffer room_at(char *to) {
    return (struct buffer){to, 0, SIZE_MAX};
}

/* Returns NULL unless the padded text is printable ASCII. It may take twice its size. */
static inline char *put_ascii_string(char *to, struct text text) {
    *to++ = '"';
    for (;;) {
        lane bytes = lane_load(text.data);
        memcpy(to, &bytes, sizeof bytes);
        uint64_t special =
            lane_bits((lane)((bytes - ' ' > '~' - ' ') | (bytes == '"') | (bytes == '\\')));
        size_t plain = LANE_BYTES;
        if (text.size <= LANE_BYTES && !(special & bits_below(text.size)))
            return PUT(to + text.size, "\"");
        if (special) {
            plain = lowest_bit(special);
            if (text.data[plain] != '"' && text.data[plain] != '\\')
                return NULL;
            to[plain] = '\\';
            (++to)[plain] = text.data[plain];
            plain++;
        }
        to += plain;
        text = (struct text){text.data + plain, text.size - plain};
    }
}

static inline char *put_count(char *to, uint64_t count) {
    if (count < 100) {
        *to = (char)('0' + count / 10);
        to += count >= 10;
        *to = (char)('0' + count % 10);
        return to + 1;
    }
    struct buffer room = room_at(to);
    json_write_count(&room, count);
    return to + room.size;
}

/* Halves the number three times, in all parts of one word at once. */
static inline char *put_eight_digits(char *to, uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0xf000f000f000f;
    uint64_t digits = GUINT64_TO_LE(tens | (twos - 10 * tens) << 8 | 0x3030303030303030);
    return put(to, (struct text){(const char *)&digits, sizeof digits});
}

/* Records mostly share their second. Valid when zeroed. */
struct recent_second {
    uint64_t second; /* plus one */
    char text[RFC3339_SIZE];
};

/* RFC 3339 to the nanosecond, without a zone. */
static inline char *put_time(char *to, uint64_t time, struct recent_second *recent) {
    enum { TO_FRACTION = sizeof "2006-01-02T15:04:05." - 1, TENTH = WEIR_SECOND / 10 };
    if (recent->second != time / WEIR_SECOND + 1) {
        recent->second = time / WEIR_SECOND + 1;
        timestamp_format((weir_time)time, recent->text);
    }
    to = put(to, (struct text){recent->text, TO_FRACTION});
    uint32_t fraction = time % WEIR_SECOND;
    *to = (char)('0' + fraction / TENTH);
    return put_eight_digits(to + 1, fraction % TENTH);
}
