/* The `json` format: one object for each event. */
#include "format/format.h"

#include "base/hash.h"
#include "format/common/lines.h"
#include "format/json/reader.h"
#include "scan/vector.h"

static void *configure(struct setting pipeline) {
    return schema_configure(pipeline);
}

/* For all but decoding, which has the kind's own room for its parts. */
struct look {
    struct kind_parts parts;
    struct reading reading;
};

static void look_at(struct json_reader *reader, const struct meta *meta, struct text text,
                    struct look *look) {
    look->parts = (struct kind_parts){0};
    json_reader_begin(reader, meta, &look->parts, &look->reading);
    json_reader_read(reader, text, &look->reading);
}

static void read_again(void *reader, const struct event *event) {
    struct look look;
    look_at(reader, event->meta, event->payload, &look);
}

static void *new_decoder(void *schema) {
    struct json_reader *reader = g_new(struct json_reader, 1);
    json_reader_init(reader, schema,
                     (struct event_fields){{json_reader_field, reader}, read_again});
    return reader;
}

static void free_decoder(void *reader) {
    json_reader_destroy(reader);
    g_free(reader);
}

/* A guessed action may be what tells a raise from its clear, so it is no part of their alarm. */
static uint64_t alarm_kind(enum kind_basis basis, const struct event *event) {
    if (basis == BASIS_MESSAGE || basis == BASIS_FIELDS)
        return event->kind;
    const char *colon = basis == BASIS_GUESS ? NULL : strrchr(event->kind_name.data, ':');
    return hash_text(colon ? text_of(colon + 1) : TEXT(""), 0);
}

static void pair(struct json_reader *reader, const struct reading *reading, struct event *event) {
    struct layer *innermost = &reader->layers[MAX(reader->depth, 1) - 1];
    struct text instance = TEXT("");
    if (reader->depth && innermost->plan->shape->type == SHAPE_FIXED)
        return;
    if (reader->depth)
        layer_find(innermost, ROLE_INSTANCE, &instance);
    event->alarm = alarm_id(alarm_kind(reading->basis, event), instance);
    event->names_instance = instance.size;
}

static void describe(struct json_reader *reader, const struct reading *reading, struct event *event,
                     struct batch *batch) {
    if (!(event->flags & EVENT_UNPARSED)) {
        struct text host = event->host = text_first(reading->host, WEIR_NAME_MAX);
        if (host.size && !is_within(host, event->payload)) /* its room is soon reused */
            event->host = batch_keep_name(batch, host);
    }
    reading_apply(reading, event);
    key_apply(reader->key, &(struct field_reader){json_reader_field, reader}, reading->workload,
              event, batch);
    kinds_describe(reader->kinds, event, batch);
    if (reading->basis == BASIS_FIELDS && !event->alarm && event->severity > WEIR_INFO)
        pair(reader, reading, event);
}

/* Free text is no alarm unless it is urgent: every error message would fill the alarm table. */
static void complete(void *data, struct batch *batch) {
    struct json_reader *decoder = data;
    kinds_complete(decoder->kinds, batch);
    for (struct event *event = batch->events; event < batch->events + batch->count; event++) {
        if (event->severity > WEIR_MINOR && !event->alarm) {
            struct look look;
            look_at(decoder, event->meta, event->payload, &look);
            pair(decoder, &look.reading, event);
        }
    }
}

/* A datagram may hold several lines, each an object. Returns where the second starts, if so. */
static struct text next_object(struct text rest) {
    size_t gap = 0;
    while (gap < rest.size && g_ascii_isspace(rest.data[gap]))
        gap++;
    bool on_new_line = gap && gap < rest.size && memchr(rest.data, '\n', gap);
    return text_after(rest, on_new_line && rest.data[gap] == '{' ? gap : rest.size);
}

/* Takes the first object of the event's payload, and returns the next. */
static struct text read_event(struct json_reader *decoder, const struct message *message,
                              struct event *event, struct batch *batch) {
    const struct log_record *otlp = message_record(message);
    struct text rest = event->payload;
    struct reading reading;
    json_reader_begin(decoder, message->meta, kinds_begin(decoder->kinds), &reading);
    size_t size = otlp && json_reader_follow(decoder, rest, &otlp->outline, &reading)
                      ? rest.size
                      : json_reader_read(decoder, rest, &reading);
    struct text next = next_object(text_after(rest, size ? size : rest.size));
    event->payload.size = next.size ? size : rest.size;
    event->flags |= size || event->reason == WEIR_OVERSIZE ? 0 : EVENT_UNPARSED;
    describe(decoder, &reading, event, batch);
    return next;
}

static void decode_one(void *decoder, const struct message *message, struct batch *batch) {
    struct text rest = message->bytes;
    do
        rest = read_event(decoder, message, batch_add(batch, message, rest), batch);
    while (rest.size);
}

HOT_LOOP static void decode_objects(void *decoder, const struct message *messages, size_t count,
                                    struct batch *batch) {
    batch_decode_each(batch, messages, count, decoder, decode_one);
}

/* Lists the outlines of the records that have the first one's resource. Returns how many. */
static size_t list_siblings(const struct message *messages, size_t count,
                            const struct outline **outlines) {
    const char *groups = message_record(messages)->groups.data;
    size_t taken = 0;
    for (const struct log_record *record;
         taken < count && (record = message_record(&messages[taken])) &&
         record->groups.data == groups && messages[taken].sender == messages->sender;)
        outlines[taken++] = &record->outline;
    return taken;
}

/* Takes the first OTLP record, and some that follow from its resource. Returns how many. */
HOT_LOOP static size_t decode_records(struct json_reader *decoder, const struct message *messages,
                                      size_t count, struct batch *batch) {
    const struct outline *outlines[LABELLED_AT_ONCE];
    size_t taken =
        list_siblings(messages, batch_make_room(batch, MIN(count, LABELLED_AT_ONCE)), outlines);
    struct event *events = batch_add_all(batch, messages, taken);
    struct tagged_text texts[LABELLED_AT_ONCE];
    uint64_t plain = json_reader_label(decoder, messages, outlines, taken, events, texts, batch);
    for (uint64_t others = bits_below(taken) & ~plain; others; others &= others - 1)
        read_event(decoder, &messages[lowest_bit(others)], &events[lowest_bit(others)], batch);
    kinds_describe_texts(decoder->kinds, events, texts, plain, batch);
    return taken;
}

static void decode(void *decoder, const struct message *messages, size_t count,
                   struct batch *batch) {
    batch->complete = complete;
    batch->decoder = decoder;
    size_t done = 0;
    while (done < count && message_record(&messages[done]))
        done += decode_records(decoder, messages + done, count - done, batch);
    decode_objects(decoder, messages + done, count - done, batch);
}

static struct glance glance(void *reader, struct text message) {
    struct look look;
    look_at(reader, NULL, message, &look);
    struct glance glance = {.host = look.reading.host};
    if (!json_reader_time(reader, &glance.stamp, &(struct spot){0}))
        timestamp_read(message, &glance.stamp); /* as a container runtime puts it before a line */
    return glance;
}

static void explain(void *reader, struct text message, struct explanation *explanation) {
    struct look look;
    look_at(reader, NULL, message, &look);
    json_reader_explain(reader, &look.reading, explanation);
}

static void *new_encoder(void *settings, struct setting output, enum framing framing) {
    (void)settings;
    struct line_style *style = config_keep(output.config, g_new(struct line_style, 1), g_free);
    *style = (struct line_style){framing, TEXT(" "), TEXT(" ")};
    return style;
}

static void encode(void *style, const struct event *const *events, size_t count,
                   struct wire *wire) {
    lines_add_payloads(wire, style, events, count);
}

static void announce(const struct announcement *announcement, struct buffer *payload) {
    g_autoptr(json_t) object = json_pack(
        "{so s{so} s{ss ss ss} ss ss sO}", "@timestamp", json_from_time(announcement->wall), "host",
        "name", json_from_text(text_of(g_get_host_name())), "event", "kind", "alert", "provider",
        "weir", "action", announcement->topic, "severity",
        weir_severity_name(announcement->severity), "message", announcement->sentence, "weir",
        announcement->facts);
    json_write(payload, object);
}

const struct format JSON_FORMAT = {
    .name = "json",
    .is_text = true,
    .counted_start = '{',
    .configure = configure,
    .new_decoder = new_decoder,
    .free_decoder = free_decoder,
    .decode = decode,
    .glance = glance,
    .explain = explain,
    .new_encoder = new_encoder,
    .encode = encode,
    .encodes_in_parallel = true,
    .announce = announce,
};
