/* Headers that do not start with a timestamp. */
#include "format/syslog/dialects.h"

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

struct text syslog_find_value(struct text text, struct text key) {
    for (const char *at = text.data; at < text_end(text); at += key.size) {
        at = memmem(at, text_end(text) - at, key.data, key.size);
        if (!at || !key.size)
            break;
        struct text value = text_between(at + key.size, text_end(text));
        bool starts_key = at == text.data || !(g_ascii_isalnum(at[-1]) || at[-1] == '_');
        if (!starts_key || !text_starts(value, TEXT("=")))
            continue;
        value = text_after(value, 1);
        if (text_starts(value, TEXT("\""))) {
            value = text_after(value, 1);
            return text_split(&value, '"');
        }
        value = text_first(value, find_either(value, ' ', '\t'));
        return text_first(value, find_either(value, '|', ','));
    }
    return TEXT("");
}

/* Fortinet's date=... and Check Point's time=... have their header among the pairs. */
static bool read_pairs_header(struct text text, struct syslog_header *header) {
    if (text_starts(text, TEXT("date="))) {
        header->host = syslog_find_value(text, TEXT("devname"));
        struct text date = text_first(syslog_find_value(text, TEXT("date")), 10);
        struct text time = text_first(syslog_find_value(text, TEXT("time")), 18);
        char joined[32 + TEXT_PADDING] = {0};
        memcpy(joined, date.data, date.size);
        joined[date.size] = ' ';
        memcpy(joined + date.size + 1, time.data, time.size);
        timestamp_read(text_of(joined), &header->stamp);
    } else if (text_starts(text, TEXT("time="))) {
        header->host = syslog_find_value(text, TEXT("hostname"));
        struct text time = syslog_find_value(text, TEXT("time"));
        timestamp_parse(time, &header->stamp);
    } else {
        return false;
    }
    header->body = text;
    return true;
}

G_GNUC_NO_INLINE void read_unusual_header(struct text text, struct syslog_header *header) {
    if (!read_pairs_header(text, header) && !read_cisco_header(text, header) &&
        !read_opengear_header(text, header)) {
        header->stamp.month = 0;
        header->body = read_tag(text, header);
    }
}
