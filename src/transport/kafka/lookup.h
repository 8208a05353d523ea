/* What a consumer must know before it reads newly assigned partitions. The client can only be asked
 * in calls that block, so they get a thread. */
#pragma once

#include "base/threads.h"

#include <librdkafka/rdkafka.h>
#include <stdatomic.h>

struct lookup {
    rd_kafka_t *client;
    char *const *topics;
    int wake_fd;
    pthread_t thread;
    atomic_bool is_cancelled;
    atomic_bool is_done;

    rd_kafka_topic_partition_list_t *partitions; /* gets the committed offsets and their notes */
    size_t total;                                /* of partitions in the topics */
    rd_kafka_resp_err_t failure;
};

/* `wake_fd`, an eventfd, is signalled once it is done. */
struct lookup *lookup_start(rd_kafka_t *client, char *const *topics,
                            const rd_kafka_topic_partition_list_t *partitions, int wake_fd);

/* Blocks for a few seconds at most if it is not done. */
void lookup_free(struct lookup *lookup);
