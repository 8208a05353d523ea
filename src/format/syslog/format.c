/* The `syslog` format: decoding. */
#include "format/syslog/syslog.h"

#include "format/common/severity.h"
#include "format/json/reader.h"
#include "format/syslog/header.h"
#include "format/syslog/tokens.h"
#include "format/syslog/vendors.h"

extern const char SYSLOG_RULES[];

enum { HEADS_AT_ONCE = 32 };

struct decoder {
    struct json_reader json;
    /* The message being decoded. */
    struct text message;
    struct syslog_header header;
    bool body_is_json;
};

static void *configure(struct setting pipeline) {
    return schema_configure(pipeline, SYSLOG_RULES);
}

static struct text facility_name(int priority) {
    static const char *const names[] = {
        "kern",   "user",   "mail",     "daemon", "auth",   "syslog", "lpr",    "news",
        "uucp",   "cron",   "authpriv", "ftp",    "ntp",    "audit",  "alert",  "clock",
        "local0", "local1", "local2",   "local3", "local4", "local5", "local6", "local7"};
    return priority == NO_PRIORITY ? TEXT("") : text_of(names[priority / 8]);
}

static struct text read_field(void *context, size_t field) {
    struct decoder *decoder = context;
    const struct syslog_header *header = &decoder->header;
    struct text name = text_of(rules_field_names(decoder->json.schema->rules)[field]);
    if (text_equal(name, TEXT("host")))
        return header->host;
    if (text_equal(name, TEXT("app")))
        return header->app;
    if (text_equal(name, TEXT("msgid")))
        return header->message_id;
    if (text_equal(name, TEXT("facility")))
        return facility_name(header->priority);
    if (decoder->body_is_json)
        return json_reader_field(&decoder->json, field);
    return syslog_find_value(decoder->message, name);
}

static bool scan_json_body(struct decoder *decoder) {
    struct text body = decoder->header.body;
    if (text_starts(body, TEXT("@cee:")))
        body = skip_spaces(text_after(body, 5));
    return text_starts(body, TEXT("{")) && json_scan(decoder->json.scanner, body);
}

static void read_json_body(struct decoder *decoder, struct kind_parts *parts, struct event *event) {
    const struct schema *schema = decoder->json.schema;
    struct json_scanner *scanner = decoder->json.scanner;
    const struct schema_shape *shape = schema_shape_of(schema, scanner);
    event->severity = worse_severity(event->severity, schema_severity(schema, shape, scanner));
    event->flags |= schema_is_authentication(shape, scanner) ? EVENT_PROTECTED : 0;
    schema_kind(shape, scanner, decoder->header.body, parts);
}

static void read_body(struct decoder *decoder, struct kind_parts *parts, struct event *event) {
    const struct syslog_header *header = &decoder->header;
    enum weir_severity severity = event->severity;
    decoder->body_is_json = false;
    if (vendor_read(header->body, parts, &severity)) {
        event->severity = severity;
        return;
    }
    kind_add_tag(parts, header->app);
    kind_add_tag(parts, header->message_id);
    decoder->body_is_json = scan_json_body(decoder);
    if (decoder->body_is_json) {
        read_json_body(decoder, parts, event);
    } else if (!header->message_id.size) {
        struct text name = vendor_event_name(header->body);
        kind_add_tag(parts, name);
        parts->free_text = text_first(header->body, name.size ? 0 : header->body.size);
    }
}

static void complete(void *decoder, struct batch *batch) {
    kinds_complete(((struct decoder *)decoder)->json.kinds, batch);
}

static void decode_one(struct decoder *decoder, const struct message *message,
                       const struct head *head, struct batch *batch) {
    const struct syslog_header *header = &decoder->header;
    struct event *event = batch_add(batch, message, message->bytes);
    decoder->message = message->bytes;
    syslog_read_header(message->bytes, head, &decoder->header);
    event->host = text_first(header->host, WEIR_NAME_MAX);
    if (header->priority != NO_PRIORITY) {
        event->severity = severity_from_syslog((unsigned)header->priority % 8);
        event->flags |= is_auth_facility((unsigned)header->priority / 8) ? EVENT_PROTECTED : 0;
    } else if (!header->host.size && !header->stamp.month) {
        event->flags |= EVENT_UNPARSED;
    }
    read_body(decoder, kinds_begin(decoder->json.kinds), event);
    kinds_describe(decoder->json.kinds, event, batch);
}

static void decode(void *data, const struct message *messages, size_t count, struct batch *batch) {
    struct decoder *decoder = data;
    batch->complete = complete;
    batch->decoder = decoder;
    for (size_t first = 0; first < count; first += HEADS_AT_ONCE) {
        struct head heads[HEADS_AT_ONCE];
        size_t size = MIN(count - first, HEADS_AT_ONCE);
        decoder->json.scanner->scan->heads(messages + first, size, heads);
        for (size_t i = 0; i < size; i++)
            decode_one(decoder, &messages[first + i], &heads[i], batch);
    }
}

static void read_one_header(const struct decoder *decoder, struct text message,
                            struct syslog_header *header) {
    struct head head;
    decoder->json.scanner->scan->heads(&(struct message){.bytes = message}, 1, &head);
    syslog_read_header(message, &head, header);
}

/* Only an event with free text is read again, and that is no vendor's. */
static void read_again(void *data, const struct event *event) {
    struct decoder *decoder = data;
    decoder->message = event->payload;
    read_one_header(decoder, event->payload, &decoder->header);
    decoder->body_is_json = scan_json_body(decoder);
}

static void *new_decoder(void *schema) {
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->json =
        json_reader_for(schema, (struct event_fields){{read_field, decoder}, read_again});
    return decoder;
}

static void free_decoder(void *data) {
    struct decoder *decoder = data;
    json_reader_destroy(&decoder->json);
    g_free(decoder);
}

static struct glance glance(void *decoder, struct text message) {
    struct syslog_header header;
    read_one_header(decoder, message, &header);
    if (header.unread_stamp.size)
        timestamp_read(header.unread_stamp, &header.stamp);
    return (struct glance){header.host, header.stamp};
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
    .new_encoder = syslog_new_encoder,
    .encode = syslog_encode,
    .announce = syslog_announce,
};
