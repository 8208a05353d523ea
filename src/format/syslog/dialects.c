/* Headers that do not start with a timestamp. */
#include "format/syslog/dialects.h"

#include "base/continuation.h"

enum { STAMP_REACH = 128 };

/* Cisco's timestamps end with a colon, and may follow a task or a slot such as RP/0/RSP0/CPU0. */
static bool take_cisco_stamp(struct text *text, struct timestamp *stamp) {
    struct text rest = *text;
    struct text first = text_first(rest, find_either(rest, ':', ' '));
    if (first.size < rest.size && rest.data[first.size] == ':' &&
        (*first.data == '*' || memchr(first.data, '/', first.size)))
        rest = skip_spaces(text_after(rest, first.size + 1));
    if (!take_stamp(&rest, stamp))
        return false;
    rest = skip_zone(rest, stamp->has_fraction);
    if (!skip_colon(&rest))
        return false;
    *text = rest;
    return true;
}

/* 17: router1: 16: *May  6 07:08:09.306 UTC: %SEC-6-X: y, where any part may be missing. */
static bool read_cisco_header(struct text text, struct syslog_header *header) {
    struct text rest = skip_counters(text);
    bool counted = rest.size < text.size;
    rest = text_after(rest, text_starts(rest, TEXT(":"))); /* as ASA's EMBLEM format starts */
    if (!take_cisco_stamp(&rest, &header->stamp)) {
        struct text after_host = rest;
        struct text host = take_token(&after_host);
        bool had_colon = ends_with(host, ':');
        host.size -= had_colon;
        after_host = skip_counters(after_host);
        if (is_host_name(host) &&
            (((counted || had_colon) && take_cisco_stamp(&after_host, &header->stamp)) ||
             (counted && had_colon && text_starts(after_host, TEXT("%"))))) {
            header->host = host;
            rest = after_host;
        } else if (!counted) {
            return false;
        }
    }
    header->body = read_tag(rest, header);
    return true;
}

/* Opengear: host program 2026-May- 6 07:08:09 text */
static bool read_opengear_header(struct text text, struct syslog_header *header) {
    struct text host = take_token(&text);
    struct text app = take_token(&text);
    if (text.size < 6 || text.data[4] != '-' || !is_letter(text.data[5]) || !is_host_name(host) ||
        !take_stamp(&text, &header->stamp))
        return false;
    header->host = host;
    header->app = app;
    header->body = skip_spaces(text);
    return true;
}

/* What follows the first "key=" that starts a word. Its data is NULL if there is none. */
static struct text after_key(struct text text, struct text key) {
    for (size_t at = 0; key.size && at + key.size < text.size; at += LANE_BYTES) {
        uint64_t found = lane_equal(lane_load(text.data + at), *key.data) &
                         lane_equal(lane_load(text.data + at + key.size), '=') &
                         bits_below(text.size - key.size - at);
        for (; found; found &= found - 1) {
            const char *start = text.data + at + lowest_bit(found);
            if (memcmp(start, key.data, key.size) == 0 &&
                (start == text.data || !(g_ascii_isalnum(start[-1]) || start[-1] == '_')))
                return text_between(start + key.size + 1, text_end(text));
        }
    }
    return (struct text){0};
}

struct text syslog_find_value(struct text text, struct text key) {
    struct text value = after_key(text, key);
    if (!value.data)
        return TEXT("");
    if (text_starts(value, TEXT("\""))) {
        value = text_after(value, 1);
        return text_split(&value, '"');
    }
    value = text_first(value, find_either(value, ' ', '\t'));
    return text_first(value, find_either(value, '|', ','));
}

struct text first_value(struct text text, struct text key, struct text other_key) {
    struct text value = syslog_find_value(text, key);
    return value.size ? value : syslog_find_value(text, other_key);
}

static void read_date_and_time(struct text text, struct timestamp *stamp) {
    struct text date = text_first(syslog_find_value(text, TEXT("date")), 10);
    if (!date.size) {
        timestamp_parse(syslog_find_value(text, TEXT("timestamp")), stamp);
        return;
    }
    struct text time = text_first(syslog_find_value(text, TEXT("time")), 18);
    char joined[32 + TEXT_PADDING] = {0};
    memcpy(joined, date.data, date.size);
    joined[date.size] = ' ';
    memcpy(joined + date.size + 1, time.data, time.size);
    timestamp_read(text_of(joined), stamp);
}

/* msg=audit(1790000000.123:45) */
static void read_audit_time(struct text text, struct timestamp *stamp) {
    struct text id = text_after(syslog_find_value(text, TEXT("msg")), strlen("audit("));
    timestamp_parse(text_split(&id, ':'), stamp);
}

/* Fortinet, Sophos, Check Point and auditd have their header among the pairs. */
static bool read_pairs_header(struct text text, struct syslog_header *header) {
    if (text_starts(text, TEXT("date=")) || text_starts(text, TEXT("logver=")) ||
        text_starts(text, TEXT("devname="))) {
        header->host = syslog_find_value(text, TEXT("devname"));
        read_date_and_time(text, &header->stamp);
    } else if (text_starts(text, TEXT("device=")) || text_starts(text, TEXT("device_name="))) {
        /* Its `device_name` is the model, which many share. */
        header->host = first_value(text, TEXT("device_serial_id"), TEXT("device_id"));
        read_date_and_time(text, &header->stamp);
    } else if (text_starts(text, TEXT("time=")) || text_starts(text, TEXT("ts="))) {
        header->host = syslog_find_value(text, TEXT("hostname"));
        timestamp_parse(syslog_find_value(text, text_first(text, find_either(text, '=', '='))),
                        &header->stamp);
    } else if (text_starts(text, TEXT("type=")) || text_starts(text, TEXT("node="))) {
        header->host = *text.data == 'n' ? syslog_find_value(text, TEXT("node")) : TEXT("");
        read_audit_time(text, &header->stamp);
    } else {
        return false;
    }
    header->body = text;
    return true;
}

/* klog's E0506 07:08:09.306000 */
static bool read_klog_stamp(struct text text, struct timestamp *stamp) {
    if (!is_upper(*text.data) || count_digits(text_after(text, 1)) != 4 || text.size < 14)
        return false;
    char spelled[32 + TEXT_PADDING] = "2000-MM-DD";
    memcpy(spelled + 5, text.data + 1, 2);
    memcpy(spelled + 8, text.data + 3, 2);
    memcpy(spelled + 10, text.data + 5, MIN(text.size - 5, sizeof " 07:08:09.306000" - 1));
    bool is_read = timestamp_read(text_of(spelled), stamp);
    stamp->year = 0;
    return is_read;
}

/* An application's time is near the start: in brackets, after a level or a client, or as a value.
 */
static void find_stamp(struct text text, struct timestamp *stamp) {
    if (text_starts(text, TEXT("{")) || line_continues(text) || read_klog_stamp(text, stamp))
        return;
    bool may_start = true;
    for (size_t i = 0; i < MIN(text.size, STAMP_REACH); i++) {
        char c = text.data[i];
        if (may_start && (is_digit(c) || is_upper(c)) &&
            timestamp_read(text_after(text, i), stamp) && stamp->month)
            return;
        bool ends_colour = c == 'm' && i && is_digit(text.data[i - 1]);
        may_start = ends_colour || (!is_digit(c) && !is_letter(c) && !strchr("./-", c));
    }
}

G_GNUC_NO_INLINE void read_unusual_header(struct text text, struct syslog_header *header) {
    header->stamp.month = 0;
    if (!read_pairs_header(text, header) && !read_cisco_header(text, header) &&
        !read_opengear_header(text, header)) {
        header->stamp.month = 0;
        header->body = read_tag(text, header);
    }
    if (header->priority == NO_PRIORITY && !header->stamp.month && !header->host.size)
        find_stamp(text, &header->stamp);
}
