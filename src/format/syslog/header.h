/* Reads the header of a syslog message in place: RFC 5424, RFC 3164, and what devices send. */
#pragma once

#include "base/timestamp.h"
#include "scan/scan.h"

enum { NO_PRIORITY = -1 };

/* Where a host name would go in a message that has none. */
enum host_gap {
    GAP_NEEDS_HEADER, /* after the PRI, with a timestamp before it */
    GAP_AFTER_STAMP,
    GAP_NIL_VALUE, /* in place of RFC 5424's "-" */
};

struct syslog_header {
    int priority;
    struct timestamp stamp;
    struct text unread_stamp; /* in place of `stamp`, where its end is plain without reading it */
    struct text host;
    struct text app;
    struct text message_id;
    struct text body;
    enum host_gap gap; /* these two only without a host */
    const char *gap_at;
};

/* Takes padded text. Whatever is not recognised as header is body. */
void syslog_read_header(struct text message, struct syslog_header *header);

/* Takes the rest of a header from the text, where the head has left some. */
void syslog_finish_head(const struct head *head, struct tagged_text *text);

/* Then a short cut to the same header, with its stamp unread. */
static inline void syslog_header_from(struct text message, const struct head *head,
                                      const struct tagged_text *text,
                                      struct syslog_header *header) {
    if (head->form == HEAD_IRREGULAR) {
        syslog_read_header(message, header);
        return;
    }
    header->priority = head->stamp_start ? head->priority : NO_PRIORITY;
    header->stamp.month = 0;
    header->unread_stamp = text_between(message.data + head->stamp_start, head->host.data - 1);
    header->host = head->host;
    header->app = text->tag;
    header->message_id = head->form == HEAD_UNTIL_DATA ? head->message_id : TEXT("");
    header->body = text->text;
}

/* The value of `key`=value or `key`="value" in padded text, or empty. */
struct text syslog_find_value(struct text text, struct text key);
