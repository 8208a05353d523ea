/* The record headers in which one weir tells the next what it knew of an event. */
#pragma once

#include "base/event.h"

#include <librdkafka/rdkafka.h>

rd_kafka_headers_t *headers_for(const struct event *event);

enum { ARRIVAL_DIGITS = 16 };

/* Values that were met lately, and need no parsing. */
struct recent_headers {
    struct sender senders[1024];         /* by hash */
    char arrival_digits[ARRIVAL_DIGITS]; /* the events of one read share them */
    weir_time arrival;
};

/* Sets the sender and the wall time of arrival, where the record gives them. Returns whether it
 * set the sender. */
bool headers_read(const rd_kafka_message_t *record, struct recent_headers *recent,
                  struct sender *sender, weir_time *arrival);
