#include "format/syslog/vendors.h"

#include "format/common/severity.h"
#include "format/syslog/header.h"
#include "format/syslog/tokens.h"

enum { LONGEST_TAG = 96 };

static void raise_by_word(struct text word, enum weir_severity *severity) {
    enum weir_severity own;
    if (severity_from_word(word, &own))
        *severity = worse_severity(*severity, own);
}

static void raise_by_score(struct text score, enum weir_severity *severity) {
    double number;
    if (text_to_number(score, &number))
        *severity = worse_severity(*severity, severity_from_score(number, DEFAULT_PRIORITY_FLOOR));
    else
        raise_by_word(score, severity);
}

/* %FACILITY-5-MNEMONIC (Cisco, Arista) and %%01MODULE/5/NAME(l) (Huawei, HPE). */
static bool read_percent_tag(struct text body, struct kind_parts *parts,
                             enum weir_severity *severity) {
    bool slashed = text_starts(body, TEXT("%%"));
    char separator = slashed ? '/' : '-';
    struct text tag = text_first(text_after(body, slashed ? 4 : 1), LONGEST_TAG);
    tag = text_first(tag, find_either(tag, ':', ' '));
    tag = text_first(tag, find_either(tag, '(', '['));
    for (size_t i = 1; i + 3 < tag.size; i++) {
        const char *at = tag.data + i;
        if (at[0] == separator && at[1] >= '0' && at[1] <= '7' && at[2] == separator) {
            *severity = worse_severity(*severity, severity_from_syslog(at[1] - '0'));
            kind_add_tag(parts, tag);
            return true;
        }
    }
    return false;
}

/* The next field of a CEF or LEEF header, in which \| is no separator. */
static struct text take_piped(struct text *rest) {
    size_t end = find_either(*rest, '|', '\\');
    while (end < rest->size && rest->data[end] == '\\')
        end += 2 + find_either(text_after(*rest, end + 2), '|', '\\');
    struct text field = text_first(*rest, end);
    *rest = text_after(*rest, end + 1);
    return field;
}

/* CEF:0|vendor|product|version|id|name|severity|... and LEEF:1.0|vendor|product|version|id|... */
static bool read_piped_header(struct text body, struct kind_parts *parts,
                              enum weir_severity *severity) {
    bool leef = *take_piped(&body).data == 'L';
    struct text vendor = take_piped(&body);
    struct text product = take_piped(&body);
    take_piped(&body);
    struct text id = take_piped(&body);
    if (!id.size)
        return false;
    kind_add_tag(parts, vendor);
    kind_add_tag(parts, product);
    kind_add_tag(parts, id);
    if (leef) {
        struct text score = syslog_find_value(body, TEXT("sev"));
        size_t digits = 0; /* the delimiter is the sender's choice */
        while (digits < score.size && is_digit(score.data[digits]))
            digits++;
        raise_by_score(text_first(score, digits), severity);
    } else {
        take_piped(&body);
        raise_by_score(take_piped(&body), severity);
    }
    return true;
}

static struct text first_value(struct text body, struct text key, struct text other_key) {
    struct text value = syslog_find_value(body, key);
    return value.size ? value : syslog_find_value(body, other_key);
}

static bool read_fortinet(struct text body, struct kind_parts *parts,
                          enum weir_severity *severity) {
    struct text id = first_value(body, TEXT("logid"), TEXT("log_id"));
    if (!id.size)
        return false;
    kind_add_tag(parts, TEXT("fortinet"));
    kind_add_tag(parts, id);
    raise_by_word(first_value(body, TEXT("level"), TEXT("pri")), severity);
    return true;
}

static bool read_check_point(struct text body, struct kind_parts *parts,
                             enum weir_severity *severity) {
    struct text product = syslog_find_value(body, TEXT("product"));
    if (!product.size || !memchr(body.data, '|', MIN(body.size, sizeof "time=1790000000|")))
        return false;
    kind_add_tag(parts, TEXT("checkpoint"));
    kind_add_tag(parts, product);
    kind_add_tag(parts, syslog_find_value(body, TEXT("action")));
    raise_by_word(syslog_find_value(body, TEXT("severity")), severity);
    return true;
}

/* Returns the field `skipped` places on, in comma-separated text with quotes. */
static struct text take_csv(struct text *rest, size_t skipped) {
    struct text field = *rest;
    for (size_t i = 0; i <= skipped; i++) {
        size_t end = find_either(*rest, ',', '"');
        while (end < rest->size && rest->data[end] == '"') {
            end += 1 + find_either(text_after(*rest, end + 1), '"', '"');
            end += 1 + find_either(text_after(*rest, end + 1), ',', '"');
        }
        field = text_first(*rest, end);
        *rest = text_after(*rest, end + 1);
    }
    return field;
}

/* 1,2026/05/06 07:08:09,serial,TYPE,subtype,... */
static bool read_pan_os(struct text body, struct kind_parts *parts, enum weir_severity *severity) {
    struct text received = take_csv(&body, 1);
    if (received.size < strlen("2006/01/02 15:04:05") || received.data[13] != ':')
        return false;
    struct text type = take_csv(&body, 1);
    if (!type.size || !is_upper(*type.data))
        return false;
    kind_add_tag(parts, TEXT("pan"));
    kind_add_tag(parts, type);
    kind_add_tag(parts, take_csv(&body, 0));
    bool threat = text_equal(type, TEXT("THREAT"));
    if (threat || text_equal(type, TEXT("SYSTEM"))) {
        kind_add_tag(parts, take_csv(&body, threat ? 27 : 3));
        raise_by_word(take_csv(&body, threat ? 1 : 4), severity);
    }
    return true;
}

#define START(text) text, sizeof(text) - 1

/* By the body's first byte. */
static const struct vendor {
    char start[8];
    size_t size;
    bool (*read)(struct text body, struct kind_parts *parts, enum weir_severity *severity);
} VENDORS[128] = {
    ['%'] = {START("%"), read_percent_tag},      ['C'] = {START("CEF:"), read_piped_header},
    ['L'] = {START("LEEF:"), read_piped_header}, ['d'] = {START("date="), read_fortinet},
    ['l'] = {START("logver="), read_fortinet},   ['t'] = {START("time="), read_check_point},
    ['1'] = {START("1,2"), read_pan_os},         [','] = {START(",2"), read_pan_os},
};

/* Free text starts with any letter, so a branch on single letters would often be mispredicted. */
inline bool vendor_read(struct text body, struct kind_parts *parts, enum weir_severity *severity) {
    const struct vendor *vendor = &VENDORS[(unsigned char)*body.data % G_N_ELEMENTS(VENDORS)];
    uint64_t words[2];
    memcpy(&words[0], body.data, sizeof *words);
    memcpy(&words[1], vendor->start, sizeof *words);
    size_t same_bytes = lowest_bit(GUINT64_FROM_LE(words[0] ^ words[1]) | UINT64_C(1) << 63) / 8;
    return G_UNLIKELY(vendor->size - 1 < MIN(same_bytes, body.size)) &&
           vendor->read(body, parts, severity);
}

inline struct text vendor_event_name(struct text body) {
    /* One branch for both bytes: a difference is negative where its byte is out of range. */
    const uint8_t *at = (const uint8_t *)body.data;
    if (G_LIKELY(((at[0] - 'A') | ('Z' - at[0]) | (at[1] - '0') | ('_' - at[1])) < 0))
        return text_first(body, 0);
    size_t size = 0;
    bool has_underscore = false;
    for (; size < body.size && size < LONGEST_TAG; size++) {
        char c = body.data[size];
        if (!is_upper(c) && c != '_' && !is_digit(c))
            break;
        has_underscore |= c == '_';
    }
    bool is_name = has_underscore && size < body.size && body.data[size] == ':';
    return text_first(body, is_name ? size : 0);
}
