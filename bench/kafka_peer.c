/* Bare librdkafka, doing weir's Kafka traffic with no decoding, verdicts or spool.
 *
 *   kafka_peer cluster FILE [COMMAND...]   a mock cluster, whose address goes to FILE. It runs the
 *                                          command, or answers like `sink` for the topic.
 *   kafka_peer produce BROKERS PORT        lines from a TCP client to the topic
 *   kafka_peer consume BROKERS PORT PORT   the topic to lines, for the second port
 *   kafka_peer fill BROKERS FILE ROUNDS    produces, and waits until the group has read it all */
#include "base/buffer.h"
#include "base/clock.h"

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <stdio.h>
#include <unistd.h>

/* The mock keeps 5 MiB of each partition, so the producer must not get further ahead. */
enum { PARTITIONS = 32, RETAINED_ROUNDS = 8 };
enum { BUFFER_SIZE = 256 * 1024, AT_ONCE = 512, PATIENCE_MS = 60000 };

static const char TOPIC[] = "bench";

static rd_kafka_t *client_for(rd_kafka_type_t type, const char *brokers) {
    const char *const properties[][2] = {
        {"bootstrap.servers", brokers},     {"log_level", "3"},
        {"enable.idempotence", "true"},     {"partitioner", "murmur2_random"},
        {"group.id", "weir.bench"},         {"auto.offset.reset", "earliest"},
        {"auto.commit.interval.ms", "1000"}};
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        rd_kafka_conf_set(conf, properties[i][0], properties[i][1], NULL, 0);
    return rd_kafka_new(type, conf, NULL, 0);
}

static int loopback_socket(const char *port, bool listens) {
    struct sockaddr_in at = {.sin_family = AF_INET,
                             .sin_port = htons(strtol(port, NULL, 10)),
                             .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (listens ? bind(fd, (struct sockaddr *)&at, sizeof at) < 0 || listen(fd, 1) < 0
                : connect(fd, (struct sockaddr *)&at, sizeof at) < 0)
        err(1, "port %s", port);
    return fd;
}

static int64_t count_records(rd_kafka_t *client) {
    int64_t count = 0;
    for (int i = 0; i < PARTITIONS; i++) {
        int64_t high = 0;
        rd_kafka_query_watermark_offsets(client, TOPIC, i, &(int64_t){0}, &high, PATIENCE_MS);
        count += high;
    }
    return count;
}

static void run_cluster(const char *path, char **command) {
    rd_kafka_mock_cluster_t *mock = rd_kafka_mock_cluster_new(client_for(RD_KAFKA_PRODUCER, ""), 1);
    rd_kafka_mock_topic_create(mock, TOPIC, PARTITIONS, 1);
    const char *brokers = rd_kafka_mock_cluster_bootstraps(mock);
    g_file_set_contents(path, brokers, -1, NULL);
    if (*command) {
        g_spawn_sync(NULL, command, NULL, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, NULL, NULL,
                     NULL, NULL);
        return;
    }
    rd_kafka_t *client = client_for(RD_KAFKA_PRODUCER, brokers);
    while (read(STDIN_FILENO, &(char){0}, 1) > 0)
        dprintf(STDOUT_FILENO, "%" PRId64 " 0\n", count_records(client));
}

/* With a key and the headers that weir writes. The host is RFC 5424's third field. */
static void produce_line(rd_kafka_t *client, rd_kafka_topic_t *topic, struct text line,
                         const char *arrival) {
    struct text rest = line;
    text_split(&rest, ' ');
    text_split(&rest, ' ');
    struct text host = text_split(&rest, ' ');
    while (rd_kafka_producev(
        client, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_VALUE((void *)line.data, line.size),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(host.data, host.size),
        RD_KAFKA_V_HEADER("weir.arrival", arrival, -1),
        RD_KAFKA_V_HEADER("weir.sender", "127.0.0.1", -1), RD_KAFKA_V_END))
        rd_kafka_poll(client, 1);
}

static void produce_from(rd_kafka_t *client, int fd) {
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, TOPIC, NULL);
    g_autofree char *buffer = g_malloc(BUFFER_SIZE);
    size_t kept = 0;
    for (ssize_t size; (size = read(fd, buffer + kept, BUFFER_SIZE - kept)) > 0;) {
        g_autofree char *arrival = g_strdup_printf("%" PRId64, clock_now().wall / 1000);
        struct text rest = {buffer, kept + size};
        while (memchr(rest.data, '\n', rest.size))
            produce_line(client, topic, text_split(&rest, '\n'), arrival);
        kept = rest.size;
        memmove(buffer, rest.data, kept);
        rd_kafka_poll(client, 0);
    }
    rd_kafka_flush(client, PATIENCE_MS);
    close(fd);
}

static void consume(rd_kafka_t *client, int fd) {
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, TOPIC, RD_KAFKA_PARTITION_UA);
    rd_kafka_poll_set_consumer(client);
    rd_kafka_subscribe(client, topics);
    rd_kafka_queue_t *queue = rd_kafka_queue_get_consumer(client);
    struct buffer lines = {0};
    rd_kafka_message_t *records[AT_ONCE];
    for (ssize_t count; (count = rd_kafka_consume_batch_queue(queue, 100, records, AT_ONCE)) >= 0;
         lines.size = 0) {
        for (ssize_t i = 0; i < count; i++) {
            if (!records[i]->err &&
                !rd_kafka_message_headers(records[i], &(rd_kafka_headers_t *){NULL})) {
                buffer_add(&lines, records[i]->payload, records[i]->len);
                buffer_add_text(&lines, TEXT("\n"));
            }
            rd_kafka_message_destroy(records[i]);
        }
        if (lines.size && write(fd, lines.data, lines.size) != (ssize_t)lines.size)
            err(1, "write");
    }
    buffer_free(&lines);
}

static void await_group(rd_kafka_t *observer) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(PARTITIONS);
    rd_kafka_topic_partition_list_add_range(list, TOPIC, 0, PARTITIONS - 1);
    for (int64_t total = count_records(observer), stored = 0; stored < total; g_usleep(50000)) {
        rd_kafka_committed(observer, list, PATIENCE_MS);
        stored = 0;
        for (int i = 0; i < PARTITIONS; i++)
            stored += MAX(0, list->elems[i].offset);
    }
    rd_kafka_topic_partition_list_destroy(list);
}

static void fill(const char *brokers, const char *path, long rounds) {
    rd_kafka_t *producer = client_for(RD_KAFKA_PRODUCER, brokers);
    rd_kafka_t *observer = client_for(RD_KAFKA_CONSUMER, brokers);
    while (rounds--) {
        produce_from(producer, open(path, O_RDONLY));
        if (rounds % RETAINED_ROUNDS == 0)
            await_group(observer);
    }
}

int main(int argc, char **argv) {
    if (argc >= 3 && strcmp(argv[1], "cluster") == 0) {
        run_cluster(argv[2], argv + 3);
    } else if (argc == 4 && strcmp(argv[1], "produce") == 0) {
        rd_kafka_t *client = client_for(RD_KAFKA_PRODUCER, argv[2]);
        for (int server = loopback_socket(argv[3], true), fd;
             (fd = accept(server, NULL, NULL)) >= 0;)
            produce_from(client, fd);
    } else if (argc == 5 && strcmp(argv[1], "consume") == 0) {
        loopback_socket(argv[3], true); /* the sign that it has started */
        consume(client_for(RD_KAFKA_CONSUMER, argv[2]), loopback_socket(argv[4], false));
    } else if (argc == 5 && strcmp(argv[1], "fill") == 0) {
        fill(argv[2], argv[3], strtol(argv[4], NULL, 10));
    } else {
        errx(2, "usage: kafka_peer cluster|produce|consume|fill ...");
    }
    return 0;
}
