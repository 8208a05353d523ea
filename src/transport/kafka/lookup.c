#include "transport/kafka/lookup.h"

#include <glib.h>
#include <sys/eventfd.h>

enum { TIMEOUT_MS = 3000, PAUSE_US = 500000 };

static rd_kafka_resp_err_t count_partitions(struct lookup *lookup, const char *name) {
    const struct rd_kafka_metadata *metadata;
    rd_kafka_topic_t *topic = rd_kafka_topic_new(lookup->client, name, NULL);
    if (!topic)
        return rd_kafka_last_error();
    rd_kafka_resp_err_t failure =
        rd_kafka_metadata(lookup->client, false, topic, &metadata, TIMEOUT_MS);
    rd_kafka_topic_destroy(topic);
    if (failure)
        return failure;
    lookup->total += metadata->topic_cnt ? metadata->topics->partition_cnt : 0;
    rd_kafka_metadata_destroy(metadata);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t ask(struct lookup *lookup) {
    rd_kafka_resp_err_t failure = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (lookup->partitions->cnt)
        failure = rd_kafka_committed(lookup->client, lookup->partitions, TIMEOUT_MS);
    lookup->total = 0;
    for (size_t i = 0; !failure && !lookup->is_cancelled && lookup->topics[i]; i++)
        failure = count_partitions(lookup, lookup->topics[i]);
    return failure;
}

static void *run(void *data) {
    struct lookup *lookup = data;
    lookup->failure = ask(lookup);
    if (lookup->failure && !lookup->is_cancelled) /* before the next one */
        g_usleep(PAUSE_US);
    lookup->is_done = true;
    eventfd_write(lookup->wake_fd, 1);
    return NULL;
}

struct lookup *lookup_start(rd_kafka_t *client, char *const *topics,
                            const rd_kafka_topic_partition_list_t *partitions, int wake_fd) {
    struct lookup *lookup = g_new(struct lookup, 1);
    *lookup = (struct lookup){client, topics, wake_fd,
                              .partitions = rd_kafka_topic_partition_list_copy(partitions)};
    lookup->thread = thread_start("kafka-lookup", run, lookup);
    return lookup;
}

void lookup_free(struct lookup *lookup) {
    lookup->is_cancelled = true;
    pthread_join(lookup->thread, NULL);
    rd_kafka_topic_partition_list_destroy(lookup->partitions);
    g_free(lookup);
}
