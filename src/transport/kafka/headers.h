/* The record headers in which one weir tells the next what it knew of an event. */
#pragma once

#include "base/event.h"

#include <librdkafka/rdkafka.h>

rd_kafka_headers_t *headers_for(const struct event *event);

/* Senders that were met lately, whose addresses need no parsing. */
struct known_senders {
    struct sender by_hash[1024];
};

/* Sets the sender and the wall time of arrival, where the record gives them. Returns whether it
 * set the sender. */
bool headers_read(const rd_kafka_message_t *record, struct known_senders *known,
                  struct sender *sender, weir_time *arrival);
