#include "format/syslog/header.h"

#include "base/continuation.h"
#include "format/common/severity.h"
#include "format/syslog/dialects.h"
#include "format/syslog/host.h"

enum { HIGHEST_PRIORITY = 191 };

static struct text read_priority(struct text text, struct syslog_header *header) {
    if (text.size < 3 || *text.data != '<')
        return text;
    /* Without a branch, since PRIs of two and three digits come mixed. */
    unsigned first = (unsigned char)text.data[1] - '0';
    unsigned second = (unsigned char)text.data[2] - '0';
    unsigned third = (unsigned char)text.data[3] - '0';
    unsigned has_second = second < 10;
    unsigned has_third = has_second & (third < 10);
    size_t end = 2 + has_second + has_third;
    unsigned priority = first + (-has_second & (9 * first + second));
    priority += -has_third & (9 * priority + third);
    if (first > 9 || end >= text.size || text.data[end] != '>' || priority > HIGHEST_PRIORITY)
        return text;
    header->priority = (int)priority;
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

/* RFC 5424 allows any printable host name, which its other fields then show to be one. */
static bool read_rfc5424_with_odd_host(struct text text, struct syslog_header *header) {
    struct text host = take_token(&text);
    if (ends_with(host, ':') || !read_rfc5424_fields(text, header))
        return false;
    header->host = host;
    return true;
}

/* What follows a timestamp that starts the header. */
static void read_after_stamp(struct text text, enum stamp_form form, struct syslog_header *header) {
    if (!header->unread_stamp.size)
        text = skip_zone(text, header->stamp.has_fraction);
    if (skip_colon(&text)) { /* Cisco's way of ending a header that has no host */
        header->body = read_tag(text, header);
        return;
    }
    if (text_starts(text, TEXT(","))) {
        header->body = read_tag(text_after(text, 1), header);
        return;
    }
    text = skip_spaces(text);
    header->gap = GAP_AFTER_STAMP;
    header->gap_at = text.data;
    struct text rest = read_host(text, form, header);
    if (form != STAMP_VERSIONED ||
        !(rest.data == text.data
              ? read_rfc5424_with_odd_host(text, header) || read_rfc5424_fields(text, header)
              : read_rfc5424_fields(rest, header)))
        header->body = read_tag(rest, header);
}

/* Seconds since 1970, or a finer unit, as from Meraki or in a line of CSV. */
static bool take_epoch(struct text *text, struct timestamp *stamp) {
    struct text token = text_first(*text, find_either(*text, ' ', ','));
    size_t digits = count_digits(token);
    if (digits < 10 || digits % 3 != 1 || *token.data > '2' || *token.data == '0' ||
        !timestamp_parse(token, stamp))
        return false;
    *text = text_after(*text, token.size);
    return true;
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

static enum stamp_form form_of(struct text stamp, const struct syslog_header *header) {
    if (header->priority != NO_PRIORITY || !is_digit(*stamp.data))
        return STAMP_OF_SYSLOG;
    return stamp.data[10] == 'T' ? STAMP_OF_EITHER : STAMP_OF_APPLICATION;
}

/* "FATAL: " and "panic: " look like a program's tag. */
static void put_back_level(struct text message, struct syslog_header *header) {
    enum weir_severity severity;
    if (!header->host.size && severity_from_word(header->app, &severity)) {
        header->body = text_between(header->app.data, text_end(message));
        header->app = TEXT("");
    }
}

static void read_unversioned(struct text text, struct syslog_header *header) {
    bool has_priority = header->priority != NO_PRIORITY;
    struct text rest = text;
    struct cri_line cri;
    if (!has_priority && cri_line_read(text, &cri)) {
        timestamp_read(cri.stamp, &header->stamp);
        header->body = cri.text;
    } else if (take_stamp(&rest, &header->stamp) || take_epoch(&rest, &header->stamp)) {
        read_after_stamp(rest, form_of(text, header), header);
    } else {
        read_unusual_header(text, header);
    }
}

/* Flattened, so that the views it passes around stay in registers. */
__attribute__((flatten, noinline)) void syslog_read_header(struct text message,
                                                           struct syslog_header *header) {
    struct text text = begin(message, header);
    header->gap = GAP_NEEDS_HEADER;
    header->gap_at = text.data;
    struct text rest = text_after(text, 2);
    if (text_starts(text, TEXT("1 ")) && take_versioned_stamp(&rest, header))
        read_after_stamp(rest, STAMP_VERSIONED, header);
    else
        read_unversioned(skip_spaces(text), header);
    if (header->priority == NO_PRIORITY)
        put_back_level(message, header);
}

G_GNUC_NO_INLINE void syslog_finish_head(const struct head *head, struct tagged_text *text) {
    struct syslog_header header;
    if (head->form == HEAD_UNTIL_DATA && read_rfc5424_body(text->text, &header)) {
        text->text = header.body;
    } else if (head->form == HEAD_UNTIL_TAG) {
        header.app = text->tag;
        text->text = read_tag(text->text, &header);
        text->tag = header.app;
    }
}
