/* The `syslog` format: decoding. */
#include "format/syslog/syslog.h"

#include "base/continuation.h"
#include "format/common/level.h"
#include "format/json/reader.h"
#include "format/syslog/labels.h"

struct decoder {
    struct json_reader json;
    const struct scan *scan;
    struct openings openings;
    /* The event whose fields the rules may want. Few do, so it is only then read again. */
    const struct event *event;
    bool is_read;
    struct syslog_header header;
};

static void *configure(struct setting pipeline) {
    return schema_configure(pipeline);
}

static struct text facility_name(int priority) {
    static const char *const names[] = {
        "kern",   "user",   "mail",     "daemon", "auth",   "syslog", "lpr",    "news",
        "uucp",   "cron",   "authpriv", "ftp",    "ntp",    "audit",  "alert",  "clock",
        "local0", "local1", "local2",   "local3", "local4", "local5", "local6", "local7"};
    return priority == NO_PRIORITY ? TEXT("") : text_of(names[priority / 8]);
}

static void read_header(const struct decoder *decoder, struct text message,
                        struct syslog_header *header) {
    struct head head;
    struct tagged_text text;
    decoder->scan->syslog_heads(&(struct message){.bytes = message}, 1, &head, &text);
    if (head.form != HEAD_WHOLE)
        syslog_finish_head(&head, &text);
    syslog_header_from(message, &head, &text, header);
}

/* Reads the text that the labels have left. In a line with no PRI, what was taken for a header may
 * be an application's own, and hold its level. */
static void read_text(struct decoder *decoder, const struct event *event,
                      const struct syslog_header *header, struct text text,
                      struct kind_parts *parts, struct reading *reading) {
    json_reader_begin(&decoder->json, event->meta, parts, reading);
    reading->has_priority = header->priority != NO_PRIORITY;
    bool wants_level = !reading->has_priority && !reading->grade && text.size;
    if (wants_level && !header->host.size && text.data != event->payload.data)
        reading->grade = level_of_line(event->payload);
    else if (wants_level)
        reading->grade = grade_from_word(header->app, WORDING_PLAIN);
    if (text.size)
        json_reader_read(&decoder->json, text, reading);
}

static void turn_to(void *data, const struct event *event) {
    struct decoder *decoder = data;
    decoder->event = event;
    decoder->is_read = false;
}

static struct text read_field(void *context, size_t field) {
    struct decoder *decoder = context;
    struct syslog_header *header = &decoder->header;
    if (!decoder->is_read) {
        read_header(decoder, decoder->event->payload, header);
        struct reading reading;
        read_text(decoder, decoder->event, header, header->body, &(struct kind_parts){0}, &reading);
        decoder->is_read = true;
    }
    struct text name = text_of(rules_field_names(decoder->json.schema->rules)[field]);
    if (text_equal(name, TEXT("host")))
        return header->host;
    if (text_equal(name, TEXT("app")))
        return header->app;
    if (text_equal(name, TEXT("msgid")))
        return header->message_id;
    if (text_equal(name, TEXT("facility")))
        return facility_name(header->priority);
    const struct json_reader *json = &decoder->json;
    struct text value = json->depth ? TEXT("") : syslog_find_value(decoder->event->payload, name);
    return value.size ? value : json_reader_field(&decoder->json, field);
}

/* A file may have lines of JSON among the others. From the network, they need a header first. */
static bool is_bare_json(const struct decoder *decoder, const struct event *event) {
    return decoder->json.depth && *event->payload.data == '{' &&
           !(event->sender && address_is_set(&event->sender->address));
}

static void take_json_host(const struct decoder *decoder, const struct reading *reading,
                           struct event *event, struct batch *batch) {
    if (!is_bare_json(decoder, event))
        return;
    event->flags &= ~EVENT_UNPARSED;
    event->host = batch_keep_name(batch, reading->host);
}

/* Behind a header, the spaces that start a line are lost, but a tab is not. */
static bool may_be_indented(struct text body) {
    return *body.data == '\t' || *body.data == '#';
}

/* Of an application's line, the tag's reader may have taken "KeyError:". */
static bool is_continuation(const struct syslog_header *header, struct text line) {
    bool has_header = header->priority != NO_PRIORITY || header->host.size || header->stamp.month;
    if (has_header && header->host.size && !may_be_indented(header->body))
        return false;
    return line_continues(has_header ? header->body : line);
}

G_GNUC_NO_INLINE static void describe_in_full(struct decoder *decoder,
                                              const struct syslog_header *header, struct text text,
                                              struct kind_parts *parts, struct event *event,
                                              struct batch *batch) {
    struct reading reading;
    read_text(decoder, event, header, text, parts, &reading);
    reading_apply(&reading, event);
    take_json_host(decoder, &reading, event, batch);
    event->continues |= !decoder->json.depth && is_continuation(header, event->payload);
    kinds_describe(decoder->json.kinds, event, batch);
    turn_to(decoder, event);
    key_apply(decoder->json.key, &(struct field_reader){read_field, decoder}, reading.workload,
              event, batch);
}

/* Whether more than its template may be in it. */
static inline bool has_structure(struct text text) {
    return may_be_json(text) || may_be_indented(text) || may_be_pairs(text);
}

/* Whether something beside the message bears on how its source is named. */
static inline bool has_setting(const struct decoder *decoder, const struct message *message) {
    return message_wrapping(message) || decoder->json.key->has_fields ||
           message->sender->is_workload;
}

HOT_LOOP static void describe(struct decoder *decoder, const struct message *message,
                              const struct head *head, const struct tagged_text *rest,
                              struct event *event, struct batch *batch) {
    struct syslog_header header;
    syslog_header_from(event->payload, head, rest, &header);
    turn_to(decoder, event);
    event->host = text_first(header.host, WEIR_NAME_MAX);
    bool has_priority = header.priority != NO_PRIORITY;
    if (!has_priority && !header.host.size && !header.stamp.month)
        event->flags |= EVENT_UNPARSED;
    struct kind_parts *parts = kinds_begin(decoder->json.kinds);
    struct text text = syslog_read_labels(&header, parts, event);
    if (!has_priority || has_setting(decoder, message) || has_structure(text)) {
        describe_in_full(decoder, &header, text, parts, event, batch);
        return;
    }
    parts->free_text = text;
    kinds_describe(decoder->json.kinds, event, batch);
}

static void complete(void *decoder, struct batch *batch) {
    kinds_complete(((struct decoder *)decoder)->json.kinds, batch);
}

/* Labels the events that have a regular header. Returns a bit for each of those whose kind may then
 * be its program and its text. */
HOT_LOOP static uint64_t label(const struct decoder *decoder, const struct message *messages,
                               const struct head *heads, struct tagged_text *texts, size_t count,
                               struct event *restrict events) {
    uint64_t others = 0;
    for (size_t i = 0; i < count; i++) {
        const struct head *head = &heads[i];
        if (G_UNLIKELY(head->form != HEAD_WHOLE)) {
            syslog_finish_head(head, &texts[i]);
            if (head->form == HEAD_IRREGULAR || !texts[i].text.size ||
                (head->form == HEAD_UNTIL_DATA && head->message_id.size)) {
                others |= UINT64_C(1) << i;
                continue;
            }
        }
        if (G_UNLIKELY(!head->stamp_start || has_setting(decoder, &messages[i]))) {
            others |= UINT64_C(1) << i;
            continue;
        }
        events[i].host = head->host;
        syslog_apply_priority(head->priority, &events[i]);
    }
    return bits_below(count) & ~others;
}

HOT_LOOP static struct event *add_events(struct batch *batch, const struct message *messages,
                                         size_t count) {
    return batch_add_all(batch, messages, count);
}

/* In short passes, in each of which the CPU can work on several events at once. */
static void decode(void *data, const struct message *messages, size_t count, struct batch *batch) {
    struct decoder *decoder = data;
    struct head heads[HEADS_AT_ONCE];
    struct tagged_text texts[HEADS_AT_ONCE];
    batch->complete = complete;
    batch->decoder = decoder;
    for (size_t taken; count; messages += taken, count -= taken) {
        taken = batch_make_room(batch, MIN(count, HEADS_AT_ONCE));
        struct event *events = add_events(batch, messages, taken);
        decoder->scan->syslog_heads(messages, taken, heads, texts);
        uint64_t plain = label(decoder, messages, heads, texts, taken, events);
        plain = decoder->scan->free_texts(&decoder->openings, texts, plain);
        for (uint64_t others = bits_below(taken) & ~plain; others; others &= others - 1) {
            size_t i = lowest_bit(others);
            describe(decoder, &messages[i], &heads[i], &texts[i], &events[i], batch);
        }
        kinds_describe_texts(decoder->json.kinds, events, texts, plain, batch);
    }
}

static void *new_decoder(void *schema) {
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->scan = scan_best();
    vendor_add_openings(&decoder->openings);
    for (unsigned first = 0; first <= UINT8_MAX; first++) {
        struct text text = {&(char){(char)first}, 1};
        if (may_be_json(text) || may_be_indented(text))
            openings_add(&decoder->openings, first, 0, UINT8_MAX);
    }
    json_reader_init(&decoder->json, schema, (struct event_fields){{read_field, decoder}, turn_to});
    return decoder;
}

static void free_decoder(void *data) {
    struct decoder *decoder = data;
    json_reader_destroy(&decoder->json);
    g_free(decoder);
}

static struct glance glance(void *data, struct text message) {
    struct decoder *decoder = data;
    struct syslog_header header;
    read_header(decoder, message, &header);
    if (header.unread_stamp.size)
        timestamp_read(header.unread_stamp, &header.stamp);
    if (!header.stamp.month) {
        struct reading reading;
        read_text(decoder, &(struct event){.payload = message}, &header, header.body,
                  &(struct kind_parts){0}, &reading);
        json_reader_time(&decoder->json, &header.stamp, &(struct spot){0});
        header.host =
            is_bare_json(decoder, &(struct event){.payload = message}) ? reading.host : header.host;
    }
    return (struct glance){header.host, header.stamp};
}

static void explain(void *data, struct text message, struct explanation *explanation) {
    struct decoder *decoder = data;
    struct glance seen = glance(decoder, message);
    struct syslog_header header;
    read_header(decoder, message, &header);
    struct reading reading;
    struct kind_parts parts = {0};
    struct event event = {.payload = message};
    read_text(decoder, &event, &header, syslog_read_labels(&header, &parts, &event), &parts,
              &reading);
    if (!is_bare_json(decoder, &event))
        reading.host = TEXT(""); /* only the header's counts */
    if (reading.has_priority || header.host.size)
        g_strlcpy(explanation->shape, "syslog", sizeof explanation->shape);
    explanation->host.is_read = header.host.size;
    explanation->time.is_read =
        header.stamp.month || (header.unread_stamp.size && seen.stamp.month);
    explanation->severity.is_read = reading.has_priority || event.severity;
    json_reader_explain(&decoder->json, &reading, explanation);
}

const struct format SYSLOG_FORMAT = {
    .name = "syslog",
    .is_text = true,
    .counted_start = '<',
    .keyed_by_sender = true,
    .configure = configure,
    .new_decoder = new_decoder,
    .free_decoder = free_decoder,
    .decode = decode,
    .glance = glance,
    .explain = explain,
    .new_encoder = syslog_new_encoder,
    .encode = syslog_encode,
    .encodes_in_parallel = true,
    .announce = syslog_announce,
};
