#include "transport/forward/record.h"

#include "base/clock.h"
#include "transport/forward/msgpack.h"

#include <math.h>

enum { DEEPEST = 128, EVENT_TIME = 0, EVENT_TIME_SIZE = 8 };

static uint32_t get_32(const char *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return GUINT32_FROM_BE(number);
}

/* 0 if it is no time. */
static weir_time time_of(struct pack_item item) {
    if (item.type == PACK_EXTENSION && item.number == EVENT_TIME &&
        item.bytes.size == EVENT_TIME_SIZE)
        return get_32(item.bytes.data) * WEIR_SECOND + get_32(item.bytes.data + 4) % WEIR_SECOND;
    if (item.type == PACK_COUNT && item.number <= UINT32_MAX)
        return (weir_time)item.number * WEIR_SECOND;
    double seconds = item.type == PACK_FLOAT || item.type == PACK_DOUBLE ? pack_real(item) : 0;
    return seconds > 0 && seconds <= UINT32_MAX ? llround(seconds * 1e6) * 1000 : 0;
}

/* To the millisecond, unless it is finer. */
static void write_time(struct buffer *out, weir_time time, struct recent_second *recent) {
    const size_t finer_digits = 6;
    char *start = buffer_reserve(out, RFC3339_SIZE + finer_digits + strlen("\"\""));
    char *end = put_time(PUT(start, "\""), time, recent) - (time % MILLISECOND ? 0 : finer_digits);
    out->size += PUT(end, "Z\"") - start;
}

static inline void write_text(struct buffer *out, struct text text) {
    char *start = buffer_reserve(out, 2 * text.size + strlen("\"\""));
    char *end = put_ascii_string(start, text);
    if (end)
        out->size += end - start;
    else
        json_write_string(out, text);
}

static void write_scalar(struct buffer *out, struct pack_item item) {
    if (item.type == PACK_TEXT) {
        write_text(out, item.bytes);
    } else if (item.type == PACK_COUNT) {
        json_write_count(out, item.number);
    } else if (item.type == PACK_NEGATIVE) {
        json_write_integer(out, (int64_t)item.number);
    } else if ((item.type == PACK_FLOAT || item.type == PACK_DOUBLE) && isfinite(pack_real(item))) {
        json_write_real(out, pack_real(item), item.type == PACK_FLOAT);
    } else if (item.type == PACK_BOOL) {
        buffer_add_text(out, item.number ? TEXT("true") : TEXT("false"));
    } else if (item.type != PACK_EXTENSION) {
        JSON_WRITE_RAW(out, "null");
    } else if (time_of(item)) {
        write_time(out, time_of(item), &(struct recent_second){0});
    } else {
        json_write_hex(out, item.bytes, TEXT(""));
    }
}

/* JSON has only strings for keys. Returns its text, if it is one. */
static struct text write_any_key(struct buffer *out, struct text key) {
    struct text rest = key;
    struct pack_item item = pack_take(&rest);
    bool needs_quotes = item.type < PACK_TEXT;
    buffer_add(out, "\"", needs_quotes);
    if (item.type >= PACK_ARRAY)
        json_write_hex(out, key, TEXT(""));
    else
        write_scalar(out, item);
    buffer_add(out, "\"", needs_quotes);
    return pack_text(key);
}

static inline struct text write_key(struct buffer *out, struct text *rest) {
    struct text name;
    if (pack_take_short_text(rest, &name))
        write_text(out, name);
    else
        name = write_any_key(out, pack_take_value(rest));
    JSON_WRITE_RAW(out, ":");
    return name;
}

/* NOLINTBEGIN(misc-no-recursion) */
static void write_any_value(struct buffer *out, struct text *rest, size_t depth);

static inline void write_value(struct buffer *out, struct text *rest, size_t depth) {
    struct text text;
    if (depth < DEEPEST && pack_take_short_text(rest, &text))
        write_text(out, text);
    else
        write_any_value(out, rest, depth);
}

/* What lies too deep for those who will read it is kept as its bytes, in hex. */
static void write_any_value(struct buffer *out, struct text *rest, size_t depth) {
    if (depth == DEEPEST) {
        json_write_hex(out, pack_take_value(rest), TEXT(""));
        return;
    }
    struct pack_item item = pack_take(rest);
    if (item.type < PACK_ARRAY) {
        write_scalar(out, item);
        return;
    }
    buffer_add(out, item.type == PACK_MAP ? "{" : "[", 1);
    for (uint64_t i = 0; i < item.number; i++) {
        if (i)
            JSON_WRITE_RAW(out, ",");
        if (item.type == PACK_MAP)
            write_key(out, rest);
        write_value(out, rest, depth + 1);
    }
    buffer_add(out, item.type == PACK_MAP ? "}" : "]", 1);
}
/* NOLINTEND(misc-no-recursion) */

/* The record's own fields keep their names, and weir's give way. */
struct taken_names {
    bool timestamp;
    bool tag;
};

static struct taken_names write_fields(struct buffer *out, struct text *rest) {
    struct taken_names taken = {0};
    struct text inside = *rest;
    struct pack_item head = pack_take(&inside);
    if (head.type != PACK_MAP) {
        json_write_key(out, "message");
        write_value(out, rest, 1);
        return taken;
    }
    *rest = inside;
    for (uint64_t i = 0; i < head.number; i++) {
        if (i)
            JSON_WRITE_RAW(out, ",");
        struct text name = write_key(out, rest);
        taken.timestamp |= text_equal(name, TEXT("@timestamp"));
        taken.tag |= text_equal(name, TEXT("tag"));
        write_value(out, rest, 1);
    }
    return taken;
}

void forward_write_json(struct text tag, struct text time, struct text *rest,
                        struct recent_second *recent, struct buffer *out) {
    struct pack_item stamp = pack_take(&time);
    struct text metadata = TEXT("");
    if (stamp.type == PACK_ARRAY) {
        struct text first = pack_take_value(&time);
        stamp = pack_take(&first);
        metadata = pack_take_value(&time);
    }
    JSON_WRITE_RAW(out, "{");
    struct taken_names taken = write_fields(out, rest);
    if (!taken.timestamp) {
        json_write_key(out, "@timestamp");
        write_time(out, time_of(stamp) ? time_of(stamp) : clock_now().wall, recent);
    }
    json_write_key(out, taken.tag ? "fluent_tag" : "tag");
    write_text(out, tag);
    if (pack_take(&(struct text){metadata.data, metadata.size}).number) {
        json_write_key(out, "fluent_metadata");
        write_value(out, &metadata, 1);
    }
    JSON_WRITE_RAW(out, "}");
}
