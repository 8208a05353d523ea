#include "format/syslog/header.h"

#include "format/common/severity.h"
#include "format/syslog/dialects.h"
#include "format/syslog/regular.h"

enum { HIGHEST_PRIORITY = 191 };

static struct text read_priority(struct text text, struct syslog_header *header) {
    if (text.size < 3 || *text.data != '<')
        return text;
    int priority = 0;
    size_t end = 1;
    for (; end <= 3 && is_digit(text.data[end]); end++)
        priority = priority * 10 + text.data[end] - '0';
    if (end == 1 || end >= text.size || text.data[end] != '>' || priority > HIGHEST_PRIORITY)
        return text;
    header->priority = priority;
    return text_after(text, end + 1);
}

static struct text skip_structured_data(struct text text) {
    while (text.size && *text.data == '[') {
        size_t at = find_either(text, ']', '\\');
        while (at < text.size && text.data[at] == '\\')
            at += 2 + find_either(text_after(text, at + 2), ']', '\\');
        text = text_after(text, at + 1);
    }
    return text;
}

/* From STRUCTURED-DATA on, which is the body where nothing follows it. */
static inline bool read_rfc5424_body(struct text structured, struct syslog_header *header) {
    struct text text = structured;
    if (*text.data == '[')
        text = skip_spaces(skip_structured_data(text));
    else if (!text_equal(take_token(&text), TEXT("-")))
        return false;
    if (text_starts(text, TEXT("\xef\xbb\xbf")))
        text = text_after(text, 3);
    header->body = text.size ? text : structured;
    return true;
}

/* APP-NAME PROCID MSGID STRUCTURED-DATA, if that is what follows the host. */
static bool read_rfc5424_fields(struct text text, struct syslog_header *header) {
    struct text app = take_token(&text);
    struct text process = take_token(&text);
    struct text message_id = take_token(&text);
    if (!message_id.size || !text.size || !is_application(app) || process.size > 128 ||
        !read_rfc5424_body(text, header))
        return false;
    header->app = unless_nil(app);
    header->message_id = unless_nil(message_id);
    return true;
}

/* NetApp: [host:event.name:severity]: */
static bool read_bracketed_origin(struct text token, struct syslog_header *header) {
    if (token.size < 8 || *token.data != '[' || memcmp(text_end(token) - 2, "]:", 2) != 0)
        return false;
    struct text fields = text_between(token.data + 1, text_end(token) - 2);
    struct text host = text_split(&fields, ':');
    struct text name = text_split(&fields, ':');
    enum weir_severity severity;
    if (!is_host_name(host) || !severity_from_word(fields, &severity))
        return false;
    header->host = host;
    header->message_id = name;
    return true;
}

/* In a file, "07:08:09 ERROR text" has a level where syslog has the host. */
static bool is_level_word(struct text token, const struct syslog_header *header) {
    enum weir_severity severity;
    return header->priority == NO_PRIORITY && is_upper(*token.data) &&
           severity_from_word(token, &severity);
}

/* BusyBox puts "user.info" before the host. */
static bool is_facility_and_level(struct text token) {
    static const char *const facilities[] = {"user.", "daemon.", "kern.", "auth.",
                                             "cron.", "syslog.", "local", "authpriv."};
    enum weir_severity severity;
    struct text level = text_after(token, find_either(token, '.', '.') + 1);
    if (!level.size || level.size > strlen("warning"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(facilities); i++)
        if (text_starts(token, text_of(facilities[i])))
            return severity_from_word(level, &severity);
    return false;
}

static struct text read_host(struct text text, struct syslog_header *header) {
    struct text rest = text;
    struct text token = take_token(&rest);
    if (!token.size)
        return text;
    if (header->priority != NO_PRIORITY && is_facility_and_level(token)) {
        text = rest;
        token = take_token(&rest);
    }
    if (text_equal(token, TEXT("-"))) {
        header->gap = GAP_NIL_VALUE;
        header->gap_at = token.data;
        return rest;
    }
    /* UniFi's "model,mac,version: ", and ONTAP's "host: host: " */
    if (ends_with(token, ':') && (memchr(token.data, ',', token.size) || text_starts(rest, token)))
        token.size--;
    if (is_host_name(token) && !is_level_word(token, header))
        header->host = token;
    else if (!read_bracketed_origin(token, header))
        return text;
    return text_starts(rest, TEXT(": ")) ? text_after(rest, 2) : rest;
}

/* What follows a timestamp that starts the header. */
static void read_after_stamp(struct text text, bool versioned, struct syslog_header *header) {
    if (!header->unread_stamp.size)
        text = skip_zone(text, header->stamp.has_fraction);
    if (skip_colon(&text)) { /* Cisco's way of ending a header that has no host */
        header->body = read_tag(text, header);
        return;
    }
    text = skip_spaces(text);
    header->gap = GAP_AFTER_STAMP;
    header->gap_at = text.data;
    text = read_host(text, header);
    if (!versioned || !read_rfc5424_fields(text, header))
        header->body = read_tag(text, header);
}

/* After "1 ", RFC 5424's time is one token, which only `simulate` needs to have read. Devices
 * also send the older forms there, or seconds since 1970. */
static bool take_versioned_stamp(struct text *text, struct syslog_header *header) {
    struct text token = text_first(*text, find_either(*text, ' ', ' '));
    bool is_standard = token.size >= strlen("2006-01-02T15:04:05") && token.data[4] == '-' &&
                       token.data[10] == 'T' && !ends_with(token, ':');
    if (is_standard || text_equal(token, TEXT("-"))) {
        header->unread_stamp = token;
        header->stamp = (struct timestamp){0};
    } else if (take_stamp(text, &header->stamp)) {
        return true;
    } else if (token.size < 10 || !timestamp_parse(token, &header->stamp)) {
        return false;
    }
    *text = text_after(*text, token.size);
    return true;
}

static struct text begin(struct text message, struct syslog_header *header) {
    header->priority = NO_PRIORITY;
    header->unread_stamp.size = 0;
    header->host = TEXT("");
    header->app = TEXT("");
    header->message_id = TEXT("");
    return read_priority(message, header);
}

/* Flattened, so that the views it passes around stay in registers. */
__attribute__((flatten, noinline)) void syslog_read_header(struct text message,
                                                           struct syslog_header *header) {
    struct text text = begin(message, header);
    header->gap = GAP_NEEDS_HEADER;
    header->gap_at = text.data;

    bool versioned = text_starts(text, TEXT("1 "));
    struct text rest = versioned ? text_after(text, 2) : skip_spaces(text);
    if (versioned ? take_versioned_stamp(&rest, header) : take_stamp(&rest, &header->stamp))
        read_after_stamp(rest, versioned, header);
    else
        read_unusual_header(skip_spaces(text), header);
}

bool syslog_read_regular_header(struct text message, const struct head *head,
                                struct syslog_header *header) {
    struct text text = begin(message, header);
    struct text versioned = text_after(text, 2);
    bool has_priority = header->priority != NO_PRIORITY;
    if (has_priority && text_starts(text, TEXT("1 ")))
        return read_regular_rfc5424(message, head, &versioned, header) &&
               read_rfc5424_body(versioned, header);
    if ((!has_priority && text.data[BSD_STAMP_SIZE + 1] < 'a') ||
        !read_regular_rfc3164(message, head, &text, header))
        return false;
    header->body = read_tag(text, header);
    return true;
}
