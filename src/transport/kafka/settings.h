#pragma once

#include "transport/kafka/kafka.h"

#include <librdkafka/rdkafka.h>

/* Lives as long as the config. */
struct kafka_settings {
    char **topics;         /* ends with NULL; an output has one */
    rd_kafka_conf_t *conf; /* but for the brokers, so that a client can be tried without them */
    char *brokers;
    GChecksum *digest; /* of the user's properties, to tell whether a reload changed them */
};

static inline const struct kafka_settings *kafka_settings_of(const struct endpoint *endpoint) {
    return endpoint->options;
}

/* For the caller to add callbacks to, and give to kafka_client_new. */
rd_kafka_conf_t *kafka_conf_new(const struct kafka_settings *settings);

/* Takes over `conf`. */
rd_kafka_t *kafka_client_new(rd_kafka_type_t type, rd_kafka_conf_t *conf, GError **error);
