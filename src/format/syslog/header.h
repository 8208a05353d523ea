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

/* A short cut to the same result. False where it does not apply. */
bool syslog_read_regular_header(struct text message, const struct head *head,
                                struct syslog_header *header);

/* The value of `key`=value or `key`="value" in padded text, or empty. */
struct text syslog_find_value(struct text text, struct text key);
