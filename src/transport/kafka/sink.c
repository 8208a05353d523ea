/* The producer. Records that it has been given stay with it through an outage, since only its own
 * retries are idempotent. */
#include "transport/kafka/headers.h"
#include "transport/kafka/settings.h"

enum { POLL_MS = 100, FIRST_PROBE_MS = 100, LAST_PROBE_MS = 3200, TROUBLE_SIZE = 512 };

enum { POLLS_WHEN_STOPPING = 8 }; /* what is unconfirmed then is sent again, and may be repeated */

static const weir_time SILENCE_IS_OUTAGE = 3 * WEIR_SECOND;

struct producer {
    struct sink sink;
    rd_kafka_t *client;
    rd_kafka_topic_t *topic;
    size_t in_flight;
    size_t most_at_once; /* shrinks to find the record that spoils a batch */
    size_t round_size;   /* how many were given to the client together */
    bool round_was_refused;
    bool round_has_failed;
    bool is_cut_off;
    weir_time last_progress;
    char trouble[TROUBLE_SIZE];
};

static void on_error(rd_kafka_t *client, int code, const char *reason, void *context) {
    (void)client;
    struct producer *producer = context;
    producer->is_cut_off |= code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || !*producer->trouble)
        g_strlcpy(producer->trouble, reason, sizeof producer->trouble);
}

static bool blames_the_record(rd_kafka_resp_err_t code) {
    return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
           code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
           code == RD_KAFKA_RESP_ERR_INVALID_RECORD;
}

/* A broker refuses a whole batch, so only a record that went alone is known to be at fault. */
static void settle(struct producer *producer, struct parcel *parcel, rd_kafka_resp_err_t code,
                   bool went_alone) {
    if (!code) {
        parcel->state = PARCEL_DONE;
    } else if (blames_the_record(code) && went_alone) {
        parcel_refuse(parcel, text_of(rd_kafka_err2str(code)));
    } else if (blames_the_record(code)) {
        producer->round_was_refused = true;
    } else {
        producer->round_has_failed = true;
        g_strlcpy(producer->trouble, rd_kafka_err2str(code), sizeof producer->trouble);
    }
}

static void on_report(rd_kafka_t *client, const rd_kafka_message_t *record, void *context) {
    (void)client;
    struct producer *producer = context;
    producer->in_flight--;
    settle(producer, record->_private, record->err, producer->round_size == 1);
}

static rd_kafka_resp_err_t produce(struct producer *producer, struct parcel *parcel) {
    const struct event *event = parcel->event;
    rd_kafka_headers_t *headers = headers_for(event);
    rd_kafka_resp_err_t code =
        rd_kafka_producev(producer->client, RD_KAFKA_V_RKT(producer->topic),
                          RD_KAFKA_V_VALUE((void *)parcel->bytes.data, parcel->bytes.size),
                          RD_KAFKA_V_KEY(event->source.data, event->source.size),
                          RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_OPAQUE(parcel), RD_KAFKA_V_END);
    if (code)
        rd_kafka_headers_destroy(headers);
    return code;
}

/* Returns false if no parcel is open. */
static bool begin_round(struct producer *producer, const struct consignment *consignment) {
    bool has_open = false;
    for (size_t i = 0; i < consignment->count && producer->in_flight < producer->most_at_once;
         i++) {
        struct parcel *parcel = consignment->parcels[i];
        if (parcel->state != PARCEL_OPEN)
            continue;
        has_open = true;
        rd_kafka_resp_err_t code = produce(producer, parcel);
        if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && producer->in_flight)
            break;
        if (code)
            settle(producer, parcel, code, true);
        producer->in_flight += !code;
        if (producer->round_has_failed) /* none may overtake it */
            break;
    }
    producer->round_size = producer->in_flight;
    producer->last_progress = clock_monotonic();
    return has_open;
}

/* Returns whether all of the round has been reported on. */
static bool await_round(struct producer *producer, const struct consignment *consignment) {
    int polls_left = POLLS_WHEN_STOPPING;
    do {
        size_t before = producer->in_flight;
        rd_kafka_flush(producer->client, POLL_MS);
        if (producer->in_flight < before)
            producer->last_progress = clock_monotonic();
    } while (producer->in_flight && (!*consignment->stopping || --polls_left) &&
             clock_monotonic() - producer->last_progress < SILENCE_IS_OUTAGE);
    return !producer->in_flight;
}

/* Returns whether the round met no trouble, but for refusals. */
static bool end_round(struct producer *producer) {
    bool has_failed = producer->round_has_failed;
    if (producer->round_was_refused)
        producer->most_at_once = producer->round_size / 2;
    else if (producer->most_at_once < SIZE_MAX / 2)
        producer->most_at_once *= 2;
    producer->round_was_refused = producer->round_has_failed = false;
    if (!has_failed)
        *producer->trouble = '\0';
    return !has_failed;
}

static bool fail_with_trouble(const struct producer *producer, GError **error) {
    return fail(error, "%s", *producer->trouble ? producer->trouble : "the brokers do not answer");
}

static bool consign(struct sink *sink, struct consignment *consignment, GError **error) {
    struct producer *producer = (struct producer *)sink;
    bool is_well = true;
    if (!consignment->count)
        rd_kafka_poll(producer->client, 0);
    while (is_well && !*consignment->stopping &&
           (producer->in_flight || begin_round(producer, consignment)))
        is_well = await_round(producer, consignment) && end_round(producer);
    if (rd_kafka_fatal_error(producer->client, producer->trouble, sizeof producer->trouble))
        return fail_with_trouble(producer, error);
    if (!is_well && !*consignment->stopping)
        fail_with_trouble(producer, error);
    return true;
}

static void close_producer(struct sink *sink) {
    struct producer *producer = (struct producer *)sink;
    if (producer->topic)
        rd_kafka_topic_destroy(producer->topic);
    if (producer->client)
        rd_kafka_destroy(producer->client);
    g_free(producer);
}

/* The waits start short, since nothing can interrupt one and a refusal is known at once. */
static bool find_topic(struct producer *producer, GError **error) {
    for (int wait = FIRST_PROBE_MS; wait <= LAST_PROBE_MS && !producer->is_cut_off; wait *= 2) {
        const struct rd_kafka_metadata *metadata;
        if (rd_kafka_metadata(producer->client, false, producer->topic, &metadata, wait)) {
            rd_kafka_poll(producer->client, 0);
            continue;
        }
        rd_kafka_resp_err_t code = metadata->topic_cnt ? metadata->topics->err : 0;
        rd_kafka_metadata_destroy(metadata);
        return !code || fail(error, "topic %s: %s", rd_kafka_topic_name(producer->topic),
                             rd_kafka_err2str(code));
    }
    return fail_with_trouble(producer, error);
}

struct sink *kafka_connect(const struct endpoint *endpoint, GError **error) {
    const struct kafka_settings *settings = kafka_settings_of(endpoint);
    struct producer *producer = g_new(struct producer, 1);
    *producer = (struct producer){.sink = {.consign = consign, .close = close_producer},
                                  .most_at_once = SIZE_MAX};
    rd_kafka_conf_t *conf = kafka_conf_new(settings);
    rd_kafka_conf_set_opaque(conf, producer);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_set_dr_msg_cb(conf, on_report);
    producer->client = kafka_client_new(RD_KAFKA_PRODUCER, conf, error);
    if (producer->client)
        producer->topic = rd_kafka_topic_new(producer->client, *settings->topics, NULL);
    if (producer->client && !producer->topic)
        fail(error, "%s", rd_kafka_err2str(rd_kafka_last_error()));
    if (producer->topic && find_topic(producer, error))
        return &producer->sink;
    close_producer(&producer->sink);
    return NULL;
}
