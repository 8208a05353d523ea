#include "transport/kafka/partition.h"

#include "base/text.h"

/* As in the engine's own cold start, a few stray records must not use it up. */
enum { STRAY_RECORDS = 10 };
static const weir_time COLD_START = 60 * WEIR_SECOND;

struct partition *partition_new(rd_kafka_t *client, const char *topic, int32_t number,
                                uint32_t stream) {
    struct partition *partition = g_new(struct partition, 1);
    *partition = (struct partition){.client = client,
                                    .topic = g_strdup(topic),
                                    .number = number,
                                    .stream = stream,
                                    .clock = NEVER,
                                    .seen_at_end = NEVER,
                                    .next = RD_KAFKA_OFFSET_INVALID,
                                    .asked = RD_KAFKA_OFFSET_INVALID,
                                    .secured = RD_KAFKA_OFFSET_INVALID,
                                    .committed = RD_KAFKA_OFFSET_INVALID,
                                    .note = g_string_new(NULL),
                                    .note_is_committed = true};
    return partition;
}

void partition_free(struct partition *partition) {
    partition_close(partition);
    g_string_free(partition->note, TRUE);
    g_free(partition->topic);
    g_free(partition);
}

void partition_open(struct partition *partition, int wake_fd) {
    partition->queue =
        rd_kafka_queue_get_partition(partition->client, partition->topic, partition->number);
    rd_kafka_queue_forward(partition->queue, NULL);
    rd_kafka_queue_io_event_enable(partition->queue, wake_fd, &(uint64_t){1}, sizeof(uint64_t));
}

void partition_drop_records(struct partition *partition) {
    while (partition->first < partition->count)
        rd_kafka_message_destroy(partition->records[partition->first++]);
    partition->is_at_end = false;
    partition->awaited_since = 0;
}

void partition_close(struct partition *partition) {
    partition_drop_records(partition);
    if (partition->queue)
        rd_kafka_queue_io_event_enable(partition->queue, -1, NULL, 0);
    g_clear_pointer(&partition->queue, rd_kafka_queue_destroy);
}

/* The client signals the end only with the fetch after the last, which the broker holds back. */
static bool has_read_all_known(const struct partition *partition) {
    int64_t low;
    int64_t high = RD_KAFKA_OFFSET_INVALID;
    rd_kafka_get_watermark_offsets(partition->client, partition->topic, partition->number, &low,
                                   &high);
    return high >= 0 && partition->next >= high;
}

/* Only on reaching the end is the clock known to be the present: a long silence may be an outage,
 * with records to come that were appended meanwhile. */
static void note_emptiness(struct partition *partition, bool was_told_of_end, weir_time now) {
    if (!partition->is_at_end && (was_told_of_end || has_read_all_known(partition))) {
        partition->is_at_end = true;
        partition->clock = MAX(partition->clock, now);
    }
    if (partition->is_at_end)
        partition->seen_at_end = now;
    else if (!partition->awaited_since)
        partition->awaited_since = now;
}

static bool fetch(struct partition *partition) {
    ssize_t count =
        rd_kafka_consume_batch_queue(partition->queue, 0, partition->records, RECORDS_AT_ONCE);
    partition->first = 0;
    partition->count = MAX(count, 0);
    return partition->count;
}

const rd_kafka_message_t *partition_peek(struct partition *partition, struct moment now) {
    bool was_told_of_end = false;
    while (partition->first < partition->count || fetch(partition)) {
        const rd_kafka_message_t *record = partition->records[partition->first];
        if (record->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
            return record;
        was_told_of_end = true;
        partition_pop(partition);
    }
    note_emptiness(partition, was_told_of_end, now.monotonic);
    return NULL;
}

/* Another thread received it, a while ago. The headers lie just after it. */
static void prefetch_payload(const rd_kafka_message_t *record) {
    const size_t most = (size_t)8 * CACHE_LINE;
    for (size_t at = 0; record->payload && at < MIN(record->len + (size_t)2 * CACHE_LINE, most);
         at += CACHE_LINE)
        __builtin_prefetch((const char *)record->payload + at);
}

void partition_pop(struct partition *partition) {
    rd_kafka_message_t *record = partition->records[partition->first++];
    if (partition->first + 2 < partition->count)
        prefetch_payload(partition->records[partition->first + 2]);
    if (!record->err || record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        if (partition->secured < 0 || record->offset < partition->secured) /* a start, or a reset */
            partition->asked = partition->secured = record->offset;
        partition->next = record->offset + !record->err;
    }
    if (!record->err) {
        partition->is_at_end = false;
        partition->awaited_since = 0;
    }
    rd_kafka_message_destroy(record);
}

weir_time record_stamp(const rd_kafka_message_t *record, struct moment now) {
    int64_t milliseconds = rd_kafka_message_timestamp(record, NULL);
    if (milliseconds <= 0)
        return now.monotonic;
    return MIN(milliseconds, INT64_MAX / 2 / MILLISECOND) * MILLISECOND - now.wall + now.monotonic;
}

/* A stamp from the future, or from well before the last record, says nothing of when this one was
 * appended. Then all that is known is that it came after the partition was last seen to end. */
weir_time partition_time_at(const struct partition *partition, weir_time stamp, weir_time now) {
    if (stamp > now + CLOCK_TOLERANCE || stamp < partition->clock - CLOCK_TOLERANCE)
        return MAX(partition->clock, partition->seen_at_end);
    return MAX(partition->clock, MIN(stamp, now));
}

bool partition_advance(struct partition *partition, weir_time time) {
    if (partition->first_count < STRAY_RECORDS) {
        partition->first_count++;
        partition->began = time;
    }
    partition->clock = time;
    return !partition->is_crowded && time - partition->began < COLD_START;
}
