/* A short cut through the two regular syslog headers, which most messages have. It declines
 * whatever a dialect could read otherwise, so it never changes a result. Part of kernels.c.
 *
 * Its marks go on past a message's end, so each form finds where it ends before it trusts them. */
#pragma once

#include "scan/scan.h"
#include "scan/syslog_words.h"

enum { BSD_STAMP_SIZE = sizeof "May  6 07:08:09" - 1 };

#define SPELT_DIGITS(n)                                                                            \
    ((n) < 10    ? 0x3e30 + (n)                                                                    \
     : (n) < 100 ? 0x3e3030 + (n) / 10 + ((n) % 10 << 8)                                           \
                 : 0x3e303031 + ((n) / 10 % 10 << 8) + ((n) % 10 << 16))
#define SPELT(n) ('<' | (uint64_t)SPELT_DIGITS(n) << 8)
#define SPELT_4(n) SPELT(n), SPELT((n) + 1), SPELT((n) + 2), SPELT((n) + 3)
#define SPELT_16(n) SPELT_4(n), SPELT_4((n) + 4), SPELT_4((n) + 8), SPELT_4((n) + 12)
#define SPELT_64(n) SPELT_16(n), SPELT_16((n) + 16), SPELT_16((n) + 32), SPELT_16((n) + 48)

/* Takes the first bytes for digits, and then checks that their number is spelt in that way. It has
 * no branch for their count, since PRIs of two and three come mixed. Returns whether "1 " follows.
 */
static inline bool read_plain_priority(const char *at, struct head *head) {
    static const uint64_t spellings[256] = {SPELT_64(0), SPELT_64(64), SPELT_64(128)};
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    bytes = GUINT64_FROM_LE(bytes);
    /* No digit has both of these bits, but '>' does. */
    unsigned bits = lowest_bit((bytes & bytes << 1 & 0x08080000) | UINT64_C(0x08) << 32) + 5;
    uint32_t digits = (uint32_t)bytes >> 8 << (40 - bits) & 0x0f0f0f;
    uint32_t priority = digits * (100U << 24 | 10U << 16 | 1U << 8) >> 24;
    if (spellings[priority] != (bytes & ((UINT64_C(1) << bits) - 1)) || priority >= 192) {
        head->stamp_start = 0;
        return false;
    }
    bool is_versioned = (uint16_t)(bytes >> bits) == ('1' | ' ' << 8);
    head->priority = priority;
    head->stamp_start = bits / 8 + 2 * is_versioned;
    return is_versioned;
}

static inline uint64_t up_to_lowest(uint64_t bits) {
    return bits ^ (bits - 1);
}

/* Whether a host that ends at the first of `spaces` could be "user.info" or "Local7.Critical". */
static inline bool may_be_facility(const char *host, uint64_t spaces) {
    uint64_t dots = lane_equal(lane_load(host), '.') & up_to_lowest(spaces);
    return dots && !without_lowest(dots) &&
           may_be_level(text_between(host + lowest_bit(dots) + 1, host + lowest_bit(spaces)));
}

/* Colons, tabs and all that is not printable ASCII, among 64 bytes. */
static inline uint64_t odd_bytes(const char *at) {
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += LANE_BYTES) {
        lane bytes = lane_load(at + i);
        bits |= lane_bits((lane)((signed_lane)bytes < ' ') | (lane)(bytes == ':')) << i;
    }
    return bits;
}

/* For a header that has a MSGID or structured data, or a body that starts in an unusual way. */
static inline enum head_form read_message_id(struct text rest, struct head *head,
                                             struct tagged_text *text) {
    size_t size = find_either(rest, ' ', ' ');
    head->message_id = text_first(rest, size == 1 && *rest.data == '-' ? 0 : size);
    text->text = rest = text_after(rest, size + 1);
    bool is_regular = size && (text_starts(rest, TEXT("- ")) || text_starts(rest, TEXT("[")));
    return is_regular ? HEAD_UNTIL_DATA : HEAD_IRREGULAR;
}

/* The head has the start of its host. */
static inline enum head_form read_rfc5424(struct text message, struct head *head,
                                          struct tagged_text *text) {
    const char *stamp = message.data + head->stamp_start;
    const char *host = head->host.data;
    if (G_UNLIKELY(host >= text_end(message) || host <= stamp + strlen("2006-01-02T15:04:05") ||
                   stamp[4] != '-' || stamp[10] != 'T' || host[-2] == ':' || host[-1] != ' '))
        return HEAD_IRREGULAR;
    uint64_t first = block_equal(host, ' ', 0);
    uint64_t second = without_lowest(first);
    uint64_t third = without_lowest(second);
    uint64_t after_too_little = first & (first << 1 | 3); /* a host of one byte may be "-" */
    if (G_UNLIKELY(!third || (odd_bytes(host) | after_too_little) & up_to_lowest(third)))
        return HEAD_IRREGULAR;
    const char *rest = host + lowest_bit(third) + 1;
    if (G_UNLIKELY(rest + strlen("- - ") >= text_end(message) || may_be_facility(host, first)))
        return HEAD_IRREGULAR;
    head->host = (struct text){host, lowest_bit(first)};
    const char *app = text_end(head->host) + 1;
    text->tag = text_between(app, host + lowest_bit(second) - !memcmp(app, "- ", 2));
    if (G_UNLIKELY(memcmp(rest, "- - ", 4) != 0 || (signed char)rest[4] <= ' '))
        return read_message_id(text_between(rest, text_end(message)), head, text);
    text->text = text_between(rest + 4, text_end(message));
    return HEAD_WHOLE;
}

static inline bool is_month(const char *at) {
    /* By the sum of the second and third letters. */
    static const char names[32][4] = {
#define MONTH(a, b, c) [((b) + (c)) % 32] = {a, b, c, ' '}
        MONTH('J', 'a', 'n'), MONTH('F', 'e', 'b'), MONTH('M', 'a', 'r'), MONTH('A', 'p', 'r'),
        MONTH('M', 'a', 'y'), MONTH('J', 'u', 'n'), MONTH('J', 'u', 'l'), MONTH('A', 'u', 'g'),
        MONTH('S', 'e', 'p'), MONTH('O', 'c', 't'), MONTH('N', 'o', 'v'), MONTH('D', 'e', 'c')};
    return memcmp(at, names[(unsigned char)(at[1] + at[2]) % 32], 4) == 0;
}

static inline bool is_bsd_stamp(const char *at) {
    static const char least[64] = "AAA  0 00:00:00 ";
    static const char most[64] = "zzz 39 29:59:59 ";
    lane low = lane_load(least);
    uint64_t inside = lane_bits((lane)(lane_load(at) - low <= lane_load(most) - low));
    return !(~inside & bits_below(BSD_STAMP_SIZE + 1)) && is_month(at) &&
           (at[4] == ' ' || at[4] >= '0') && (at[4] < '3' || at[5] < '2') &&
           (at[7] < '2' || at[8] < '4');
}

/* A short host that starts otherwise than in lower case could be a year, a zone or AM, and a long
 * one the start of "Message forwarded from". */
static inline bool may_be_no_host(struct text host, bool has_priority) {
    return *host.data < 'a' && (*host.data <= '/' || !has_priority || host.size <= 5 ||
                                text_end(host)[1] == 'f' || !memcmp(host.data + 1, "M.", 2));
}

static inline enum head_form read_rfc3164(struct text message, struct head *head,
                                          struct tagged_text *text) {
    const char *stamp = message.data + head->stamp_start;
    const char *host = stamp + BSD_STAMP_SIZE + 1;
    if (G_UNLIKELY(host >= text_end(message) || !is_bsd_stamp(stamp)))
        return HEAD_IRREGULAR;
    uint64_t spaces = block_equal(host, ' ', 0);
    uint64_t name_ends = 0;
    for (size_t i = 0; i < 64; i += LANE_BYTES)
        name_ends |= (name_bytes(lane_load(host + i)) ^ bits_below(LANE_BYTES)) << i;
    if (G_UNLIKELY(!(spaces & up_to_lowest(name_ends))))
        return HEAD_IRREGULAR;
    head->host = (struct text){host, lowest_bit(spaces)};
    const char *tag = text_end(head->host) + 1;
    if (G_UNLIKELY(tag >= text_end(message) || *tag == ' ' || *tag == ':' ||
                   may_be_no_host(head->host, head->stamp_start) || may_be_facility(host, spaces)))
        return HEAD_IRREGULAR;

    /* "sshd[12]: " or "kernel: " */
    const uint64_t last = UINT64_C(1) << 63;
    const char *app_end = host + lowest_bit(without_lowest(name_ends) | last);
    const char *end = host + lowest_bit(without_lowest(spaces) | last);
    bool is_whole = end + 1 < text_end(message) && !memcmp(end - 1, ": ", 2) && end[1] != ' ' &&
                    app_end > tag && (*app_end == '[') | (app_end + 1 == end);
    text->tag = text_between(tag, is_whole ? app_end : tag);
    text->text = text_between(is_whole ? end + 1 : tag, text_end(message));
    return is_whole ? HEAD_WHOLE : HEAD_UNTIL_TAG;
}

/* In short loops, which the CPU overlaps better. The two forms come mixed from a relay. */
static void syslog_heads(const struct message *messages, size_t count, struct head *restrict heads,
                         struct tagged_text *restrict texts) {
    uint64_t versioned = 0;
    for (size_t i = count; i--;) {
        const char *at = messages[i].bytes.data;
        versioned = 2 * versioned + read_plain_priority(at, &heads[i]);
        uint64_t after_version = without_lowest(block_equal(at, ' ', 0));
        heads[i].host.data = at + lowest_bit(after_version | UINT64_C(1) << 63) + 1;
    }
    for (uint64_t left = versioned; left; left = without_lowest(left)) {
        size_t i = lowest_bit(left);
        heads[i].form = read_rfc5424(messages[i].bytes, &heads[i], &texts[i]);
    }
    for (uint64_t left = bits_below(count) & ~versioned; left; left = without_lowest(left)) {
        size_t i = lowest_bit(left);
        heads[i].form = read_rfc3164(messages[i].bytes, &heads[i], &texts[i]);
    }
}

/* Without a branch, since such texts come mixed with the others. */
static uint64_t free_texts(const struct openings *openings, const struct tagged_text *texts,
                           uint64_t among) {
    uint64_t opened = 0;
    uint64_t capitals = 0;
    for (uint64_t left = among; left; left = without_lowest(left)) {
        uint64_t bit = left & -left;
        struct text text = texts[lowest_bit(left)].text;
        among ^= bit & -(uint64_t)may_be_pairs(text);
        opened |= bit & -(uint64_t)openings_have(openings, text.data);
        capitals |= bit & -(uint64_t)is_upper(*text.data);
    }
    for (uint64_t left = among & opened; left; left = without_lowest(left))
        among ^= (uint64_t)!starts_with_value(texts[lowest_bit(left)].text) << lowest_bit(left);
    for (uint64_t left = among & capitals; left; left = without_lowest(left))
        among ^= (uint64_t)may_be_event_name(texts[lowest_bit(left)].text) << lowest_bit(left);
    return among;
}
