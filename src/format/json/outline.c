/* Reads an OTLP record's object from its outline, to the same effect as the OpenTelemetry shape. */
#include "format/json/reader.h"

#include "scan/syslog_words.h"

/* Without any of these, the object may not have that shape. */
static bool has_marker(const struct outline *outline) {
    return outline->severity_number || outline->severity_text.size || outline->has_observed_time;
}

/* The scanner would cut a long string that has escapes. */
static bool is_read_whole(const struct outline *outline) {
    return outline->has_plain_body ||
           outline->body.size + sizeof(gunichar) < JSON_LONGEST_UNESCAPED;
}

G_GNUC_NO_INLINE static void meet_resource(struct json_reader *reader, struct text object,
                                           struct text resource) {
    struct known_resource *known = &reader->resource;
    struct layer *layer = reader->layers;
    layer_scan(layer, reader->schema, reader->lexicon, NULL, object);
    known->text.size = 0;
    buffer_add_text(&known->text, resource);
    struct text host;
    const struct planned_field *field = layer_find(layer, ROLE_HOST, &host);
    bool is_in_place = field && is_within(host, resource);
    known->has_escaped_host = field && !is_in_place;
    known->host_start = is_in_place ? host.data - resource.data : 0;
    known->host_size = host.size;
    known->host_trust = field ? field->trust : TRUST_NONE;
    known->has_namespace = layer_find(layer, ROLE_NAMESPACE, &(struct text){0});
}

static enum grade grade_of(const struct outline *outline) {
    enum grade grade = grade_of_otel_number(outline->severity_number);
    return grade || !outline->severity_text.size
               ? grade
               : grade_from_word(outline->severity_text, WORDING_ANY);
}

static bool can_follow(const struct json_reader *reader, const struct outline *outline) {
    return outline->tells_all && !reader->schema->has_own_fields && has_marker(outline) &&
           is_read_whole(outline);
}

/* Returns whether the resource alone says where its records are from. */
static bool follow_resource(struct json_reader *reader, struct text object,
                            const struct outline *outline, struct text workload) {
    const struct known_resource *known = &reader->resource;
    if (!padded_equal(outline->resource, buffer_text(&known->text)))
        meet_resource(reader, object, outline->resource);
    return !known->has_escaped_host && (!known->has_namespace || workload.size);
}

static struct text host_in(const struct json_reader *reader, const struct outline *outline) {
    const struct known_resource *known = &reader->resource;
    return (struct text){outline->resource.data + known->host_start, known->host_size};
}

bool json_reader_follow(struct json_reader *reader, struct text object,
                        const struct outline *outline, struct reading *reading) {
    if (!can_follow(reader, outline) ||
        !follow_resource(reader, object, outline, reading->workload))
        return false;
    reader->depth = 1;
    reader->unscanned = object;
    reading->host = host_in(reader, outline);
    reading->host_trust = MAX(reading->host_trust, reader->resource.host_trust);
    reading->grade = grade_of(outline);
    if (outline->body.size)
        json_reader_read(reader, outline->body, reading);
    return true;
}

/* Not an object, a syslog line or pairs, nor a time or a prefix that one of those may follow. */
static inline bool is_free_text(struct text body) {
    unsigned char first = *body.data;
    bool may_be_time = is_digit(*body.data) &
                       ((body.data[4] == '-') | (body.data[4] == '/') | (body.data[10] == 'T'));
    return (body.size > 0) & (first > ' ') & (first != '{') & (first != '@') & (first != '<') &
           !may_be_time & !may_be_pairs(body);
}

inline uint64_t json_reader_label(struct json_reader *reader, const struct message *first,
                                  const struct outline *const *outlines, size_t count,
                                  struct event *restrict events, struct tagged_text *restrict texts,
                                  struct batch *batch) {
    struct text workload = message_wrapping(first)->workload;
    if (reader->key->has_fields || !can_follow(reader, *outlines) ||
        !follow_resource(reader, first->bytes, *outlines, workload))
        return 0;
    struct event model = {.sender = first->sender, .meta = first->meta, .source = TEXT("")};
    model.host = text_first(host_in(reader, *outlines), WEIR_NAME_MAX);
    key_apply(reader->key, NULL, workload, &model, batch);
    uint64_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        const struct outline *outline = outlines[i];
        enum grade grade = grade_of(outline);
        if (!outline->tells_all ||
            !(is_read_whole(outline) & (grade != GRADE_NONE) & is_free_text(outline->body)))
            continue;
        chosen |= UINT64_C(1) << i;
        texts[i] = (struct tagged_text){text_first(outline->body, 0), outline->body};
        events[i].host = model.host;
        events[i].source = model.source;
        events[i].severity = severity_from_grade(grade);
        events[i].is_debug = grade == GRADE_DEBUG;
    }
    return chosen;
}
