/* Stores an offset only once every event before it is delivered or on disk. */
#include "transport/kafka/consumer.h"

#include "transport/kafka/handover.h"

/* What a crash makes the next owner read again. */
static const weir_time CHECKPOINT_INTERVAL = WEIR_SECOND;
static const weir_time DELIVERY_PATIENCE = 500 * MILLISECOND;
static const weir_time LONGEST_PAUSE = 60 * WEIR_SECOND;

static void ask(struct consumer *consumer, weir_time now) {
    consumer->receipt = (struct receipt){consumer->unasked_since, now};
    consumer->unasked_since = 0;
    for (size_t i = 0; i < consumer->partitions->len; i++) {
        struct partition *partition = partition_at(consumer->partitions, i);
        partition->asked = partition->next;
    }
}

static void read_again(struct consumer *consumer) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < consumer->partitions->len; i++) {
        struct partition *partition = partition_at(consumer->partitions, i);
        if (partition->next <= partition->secured)
            continue;
        partition_drop_records(partition);
        partition->next = partition->asked = partition->secured;
        partition->clock = partition->seen_at_end = NEVER;
        rd_kafka_topic_partition_list_add(list, partition->topic, partition->number)->offset =
            partition->secured;
    }
    rd_kafka_error_destroy(rd_kafka_seek_partitions(consumer->client, list, 0));
    rd_kafka_topic_partition_list_destroy(list);
    consumer->unasked_since = 0;
    /* Each try repeats the events that did pass. */
    consumer->pause = CLAMP(2 * consumer->pause, CHECKPOINT_INTERVAL, LONGEST_PAUSE);
    consumer->paused_until = clock_monotonic() + consumer->pause;
    consumer_report(consumer, "input_rewound", "events could not be stored, and are read again");
}

static void check_receipt(struct consumer *consumer, bool hurry) {
    enum custody custody = consumer->intake->secure(consumer->intake, consumer->receipt,
                                                    hurry ? 0 : DELIVERY_PATIENCE);
    if (custody != CUSTODY_SAFE && custody != CUSTODY_LOST)
        return;
    consumer->receipt = (struct receipt){0};
    if (custody == CUSTODY_LOST) {
        read_again(consumer);
        return;
    }
    consumer->pause = 0;
    for (size_t i = 0; i < consumer->partitions->len; i++) {
        struct partition *partition = partition_at(consumer->partitions, i);
        partition->secured = MAX(partition->secured, partition->asked);
    }
    if (!hurry)
        offsets_commit(consumer);
}

static void measure_lag(struct consumer *consumer) {
    uint64_t lag = 0;
    for (size_t i = 0; i < consumer->partitions->len; i++) {
        const struct partition *partition = partition_at(consumer->partitions, i);
        int64_t low = -1;
        int64_t high = -1;
        rd_kafka_get_watermark_offsets(consumer->client, partition->topic, partition->number, &low,
                                       &high);
        lag += MAX(0, high - MAX(partition->next, MAX(low, 0)));
    }
    consumer->lag = lag;
}

weir_time offsets_serve(struct consumer *consumer, bool hurry) {
    weir_time now = clock_monotonic();
    bool is_due = now >= consumer->next_checkpoint;
    if (is_due) {
        consumer->next_checkpoint = now + CHECKPOINT_INTERVAL;
        measure_lag(consumer);
    }
    if ((is_due || hurry) && consumer->unasked_since && !consumer->receipt.ended)
        ask(consumer, now);
    else if (is_due && !hurry) /* a storm may have begun or ended, or a commit failed */
        offsets_commit(consumer);
    if (consumer->receipt.ended)
        check_receipt(consumer, hurry);
    return consumer->receipt.ended ? now + receipt_check_interval(consumer->receipt)
                                   : consumer->next_checkpoint;
}

bool offsets_are_secured(const struct consumer *consumer) {
    return !consumer->unasked_since && !consumer->receipt.ended;
}

void offsets_commit(struct consumer *consumer) {
    if (!consumer->partitions->len)
        return;
    handover_write_notes(consumer->intake->lock_engine(consumer->intake), consumer->partitions);
    consumer->intake->unlock_engine(consumer->intake);
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < consumer->partitions->len; i++) {
        struct partition *partition = partition_at(consumer->partitions, i);
        if (partition->secured < 0 ||
            (partition->secured == partition->committed && partition->note_is_committed))
            continue;
        rd_kafka_topic_partition_t *entry =
            rd_kafka_topic_partition_list_add(list, partition->topic, partition->number);
        entry->offset = partition->committed = partition->secured;
        entry->metadata = strdup(partition->note->str);
        entry->metadata_size = partition->note->len;
        partition->note_is_committed = true;
    }
    if (list->cnt)
        rd_kafka_commit_queue(consumer->client, list, consumer->events, NULL, NULL);
    rd_kafka_topic_partition_list_destroy(list);
}

void offsets_note_commit(struct consumer *consumer, rd_kafka_event_t *result) {
    const rd_kafka_topic_partition_list_t *list = rd_kafka_event_topic_partition_list(result);
    rd_kafka_resp_err_t failure = rd_kafka_event_error(result);
    for (int i = 0; list && i < list->cnt && !failure; i++)
        failure = list->elems[i].err;
    for (size_t i = 0; failure && i < consumer->partitions->len; i++)
        partition_at(consumer->partitions, i)->committed = RD_KAFKA_OFFSET_INVALID;
    if (failure && failure != RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS)
        consumer_report(consumer, "commit_failed", rd_kafka_err2str(failure));
}
