#include "format/syslog/vendors.h"

#include "format/common/severity.h"
#include "format/syslog/dialects.h"
#include "format/syslog/systems.h"

enum { LONGEST_NAME = 96 };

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
    struct text tag = text_first(text_after(body, slashed ? 4 : 1), LONGEST_NAME);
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
        /* The delimiter after it is the sender's choice. */
        raise_by_score(text_first(score, count_digits(score)), severity);
    } else {
        take_piped(&body);
        raise_by_score(take_piped(&body), severity);
    }
    return true;
}

static bool read_fortinet(struct text body, struct kind_parts *parts,
                          enum weir_severity *severity) {
    struct text id = first_value(body, TEXT("logid"), TEXT("log_id"));
    if (!id.size)
        return false;
    kind_add_tag(parts, TEXT("fortinet"));
    kind_add_tag(parts, id);
    /* The IPS and the anomaly detector log all at the level "alert", and rate it apart. */
    bool is_attack = text_starts(id, TEXT("04")) || text_starts(id, TEXT("07"));
    if (!is_attack || !severity_from_word(syslog_find_value(body, TEXT("severity")), severity))
        raise_by_word(first_value(body, TEXT("level"), TEXT("pri")), severity);
    return true;
}

/* Its words are those of syslog's levels, in which "critical" is the third. */
static bool read_sophos(struct text body, struct kind_parts *parts, enum weir_severity *severity) {
    struct text type = syslog_find_value(body, TEXT("log_type"));
    if (!type.size)
        return false;
    kind_add_tag(parts, TEXT("sophos"));
    kind_add_tag(parts, type);
    kind_add_tag(parts, syslog_find_value(body, TEXT("log_component")));
    kind_add_tag(parts, syslog_find_value(body, TEXT("log_subtype")));
    struct text level = first_value(body, TEXT("priority"), TEXT("severity"));
    if (text_equal_caseless(level, TEXT("critical")))
        *severity = worse_severity(*severity, WEIR_MAJOR);
    else
        raise_by_word(level, severity);
    return true;
}

static bool read_device_pairs(struct text body, struct kind_parts *parts,
                              enum weir_severity *severity) {
    return text_starts(body, TEXT("devname="))
               ? read_fortinet(body, parts, severity)
               : text_starts(body, TEXT("device")) && read_sophos(body, parts, severity);
}

static bool describe_check_point(struct text body, struct text find(struct text, struct text),
                                 struct kind_parts *parts, enum weir_severity *severity) {
    static const enum weir_severity scale[] = {WEIR_INFO, WEIR_INFO, WEIR_MINOR, WEIR_MAJOR,
                                               WEIR_CRITICAL};
    struct text product = find(body, TEXT("product"));
    if (!product.size)
        return false;
    kind_add_tag(parts, TEXT("checkpoint"));
    kind_add_tag(parts, product);
    kind_add_tag(parts, find(body, TEXT("action")));
    struct text level = find(body, TEXT("severity"));
    if (level.size == 1 && (size_t)(*level.data - '0') < G_N_ELEMENTS(scale))
        *severity = worse_severity(*severity, scale[*level.data - '0']);
    else
        raise_by_word(level, severity);
    return true;
}

/* In [action:"Drop"; product:"Firewall"] */
static struct text find_quoted_value(struct text text, struct text key) {
    for (const char *at = text.data + 1; at < text_end(text); at += key.size) {
        at = memmem(at, text_end(text) - at, key.data, key.size);
        if (!at)
            break;
        struct text value = text_between(at + key.size, text_end(text));
        if ((at[-1] == ' ' || at[-1] == '[') && text_starts(value, TEXT(":\""))) {
            value = text_after(value, 2);
            return text_split(&value, '"');
        }
    }
    return TEXT("");
}

static bool read_check_point_list(struct text body, struct kind_parts *parts,
                                  enum weir_severity *severity) {
    return text_starts(text_after(body, find_either(body, ':', ' ')), TEXT(":\"")) &&
           describe_check_point(body, find_quoted_value, parts, severity);
}

static bool read_check_point(struct text body, struct kind_parts *parts,
                             enum weir_severity *severity) {
    return memchr(body.data, '|', MIN(body.size, sizeof "time=1790000000|")) &&
           describe_check_point(body, syslog_find_value, parts, severity);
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
    } else if (text_equal(type, TEXT("CORRELATION"))) {
        kind_add_tag(parts, take_csv(&body, 5));
        raise_by_word(take_csv(&body, 0), severity);
    }
    return true;
}

/* SR OS: 169 Base SNMP-WARNING-linkDown-2004 [1/1/1]: */
static bool read_nokia(struct text body, struct kind_parts *parts, enum weir_severity *severity) {
    take_token(&body);
    take_token(&body);
    struct text name = take_token(&body);
    if (!text_starts(body, TEXT("[")))
        return false;
    struct text application = text_split(&name, '-');
    struct text level = text_split(&name, '-');
    struct text event = text_split(&name, '-');
    if (!name.size || count_digits(name) < name.size || !is_upper(*level.data))
        return false;
    kind_add_tag(parts, TEXT("nokia"));
    kind_add_tag(parts, application);
    kind_add_tag(parts, event);
    raise_by_word(level, severity);
    return true;
}

/* Arista may put "522: " or "Instance 1: " before its tag. */
static bool read_counted_tag(struct text body, struct kind_parts *parts,
                             enum weir_severity *severity) {
    body = skip_counters(text_after(body, is_digit(*body.data) ? 0 : strlen("Instance ")));
    return text_starts(body, TEXT("%")) && read_percent_tag(body, parts, severity);
}

static bool read_numbered(struct text body, struct kind_parts *parts,
                          enum weir_severity *severity) {
    struct text rest = text_after(body, count_digits(body));
    if (text_starts(body, TEXT("1,2")))
        return read_pan_os(body, parts, severity);
    if (text_starts(body, TEXT("0|"))) /* "CEF: 0|" has lost its start as a program's tag */
        return read_piped_header(body, parts, severity);
    if (text_starts(rest, TEXT(":")))
        return read_counted_tag(body, parts, severity);
    return text_starts(rest, TEXT(" ")) && read_nokia(body, parts, severity);
}

/* Starts that begin with a small letter are told apart by their second byte too. The compiler
 * refuses two in one slot. */
enum { SLOTS = 256 };
#define SLOT(first, second) (((first) + (8 * (second) & -((first) > '`'))) % SLOTS)
#define START(text) text, sizeof(text) - 1

static const struct vendor {
    char start[8];
    size_t size;
    bool (*read)(struct text body, struct kind_parts *parts, enum weir_severity *severity);
} VENDORS[SLOTS] = {
    ['%'] = {START("%"), read_percent_tag},
    [','] = {START(",2"), read_pan_os},
    ['0'] = {START("0"), read_numbered},
    ['1'] = {START("1"), read_numbered},
    ['2'] = {START("2"), read_numbered},
    ['3'] = {START("3"), read_numbered},
    ['4'] = {START("4"), read_numbered},
    ['5'] = {START("5"), read_numbered},
    ['6'] = {START("6"), read_numbered},
    ['7'] = {START("7"), read_numbered},
    ['8'] = {START("8"), read_numbered},
    ['9'] = {START("9"), read_numbered},
    ['C'] = {START("CEF:"), read_piped_header},
    ['I'] = {START("Instanc"), read_counted_tag},
    ['L'] = {START("LEEF:"), read_piped_header},
    ['M'] = {START("MSWinEv"), read_snare},
    ['['] = {START("["), read_check_point_list},
    [SLOT('a', 'u')] = {START("audit: "), read_auditd},
    [SLOT('d', 'a')] = {START("date="), read_fortinet},
    [SLOT('d', 'e')] = {START("dev"), read_device_pairs},
    [SLOT('l', 'o')] = {START("logver="), read_fortinet},
    [SLOT('n', 'o')] = {START("node="), read_auditd},
    [SLOT('t', 'i')] = {START("time="), read_check_point},
    [SLOT('t', 'y')] = {START("type="), read_auditd},
};

/* Free text starts with any letter, so a branch on single letters would often be mispredicted. */
inline bool vendor_read(struct text body, struct kind_parts *parts, enum weir_severity *severity) {
    const uint8_t *start = (const uint8_t *)body.data;
    const struct vendor *vendor = &VENDORS[SLOT(start[0], start[1])];
    uint64_t words[2];
    memcpy(&words[0], body.data, sizeof *words);
    memcpy(&words[1], vendor->start, sizeof *words);
    size_t same_bytes = lowest_bit(GUINT64_FROM_LE(words[0] ^ words[1]) | UINT64_C(1) << 63) / 8;
    size_t fitting = MIN(same_bytes, body.size) & ((size_t)starts_with_value(body) - 1);
    return G_UNLIKELY(vendor->size - 1 < fitting) && vendor->read(body, parts, severity);
}

inline struct text vendor_event_name(struct text body) {
    /* One branch for both bytes: a difference is negative where its byte is out of range. */
    const uint8_t *at = (const uint8_t *)body.data;
    if (G_LIKELY(((at[0] - 'A') | ('Z' - at[0]) | (at[1] - '0') | ('_' - at[1])) < 0))
        return text_first(body, 0);
    size_t size = 0;
    for (size_t run = LANE_BYTES; run == LANE_BYTES && size < MIN(body.size, LONGEST_NAME);
         size += run) {
        lane bytes = lane_load(body.data + size);
        run = lane_run(lane_bits(lane_within(bytes, 'A', 'Z') | lane_within(bytes, '0', '9') |
                                 (lane)(bytes == '_')));
    }
    size = MIN(size, MIN(body.size, LONGEST_NAME));
    bool has_underscore = find_either(text_first(body, size), '_', '_') < size;
    bool is_name = has_underscore && size < body.size && body.data[size] == ':';
    return text_first(body, is_name ? size : 0);
}

void vendor_add_openings(struct openings *openings) {
    for (const struct vendor *vendor = VENDORS; vendor < VENDORS + SLOTS; vendor++) {
        uint8_t second = vendor->start[1];
        if (vendor->size)
            openings_add(openings, *vendor->start, second, second ? second : UINT8_MAX);
    }
}
