#include "spool/record.h"

/* Added to a stored lane: the payload is followed by a byte with a bit for each tag, and then by
 * the 32-bit size and the text of each. */
enum { TAGS_FOLLOW = 0x80 };

/* Stored, little-endian, and followed by the texts in the order of their sizes. What seldom
 * changes between neighbours stands together, which makes long matches for the compressor. */
struct __attribute__((packed)) record_head {
    uint32_t payload_size;
    uint32_t context_size;
    int64_t wall;
    int64_t monotonic;
    uint64_t alarm;
    uint8_t address[16];
    uint16_t port;
    uint8_t reason;
    uint8_t severity;
    uint8_t flags;
    uint8_t lane;
    uint8_t policy_size;
    uint8_t source_size;
    uint8_t host_size;
    uint8_t kind_size;
};

/* Followed by the payload. */
struct short_head {
    uint32_t payload_size; /* plus SHORT */
    uint32_t model;
};

static const uint32_t SHORT = UINT32_C(1) << 31;

enum { POLICY, SOURCE, HOST, KIND, CONTEXT, SHARED_TEXTS };

/* All that a short record takes from its model. */
struct likeness {
    struct record_head head;
    struct text texts[SHARED_TEXTS];
};

static inline void describe(const struct event *event, struct likeness *likeness) {
    struct text policy = text_first(text_of(event->policy), UINT8_MAX);
    *likeness =
        (struct likeness){{
                              .payload_size = GUINT32_TO_LE(event->payload.size),
                              .context_size = GUINT32_TO_LE(event->context.size),
                              .wall = GINT64_TO_LE(event->arrival.wall),
                              .monotonic = GINT64_TO_LE(event->arrival.monotonic),
                              .alarm = GUINT64_TO_LE(event->alarm),
                              .port = GUINT16_TO_LE(event->sender->address.port),
                              .reason = event->reason,
                              .severity = event->severity,
                              .flags = event->flags,
                              .lane = event->lane | (event->tagged ? TAGS_FOLLOW : 0),
                              .policy_size = policy.size,
                              .source_size = event->source.size,
                              .host_size = event->host.size,
                              .kind_size = event->kind_name.size,
                          },
                          {policy, event->source, event->host, event->kind_name, event->context}};
    memcpy(likeness->head.address, event->sender->address.bytes, sizeof likeness->head.address);
}

static void add_tags(struct buffer *records, const struct event *event) {
    buffer_add(records, &event->tagged, 1);
    for (size_t tag = 0; tag < EVENT_TAGS; tag++) {
        if (!event_has_tag(event, tag))
            continue;
        uint32_t size = GUINT32_TO_LE(event->tags[tag].size);
        buffer_add(records, &size, sizeof size);
        buffer_add_text(records, event->tags[tag]);
    }
}

void record_add(struct buffer *records, const struct event *event) {
    struct likeness likeness;
    describe(event, &likeness);
    buffer_add(records, &likeness.head, sizeof likeness.head);
#pragma GCC unroll 5
    for (size_t i = 0; i < SHARED_TEXTS; i++)
        buffer_add_text(records, likeness.texts[i]);
    buffer_add_text(records, event->payload);
    if (event->tagged)
        add_tags(records, event);
}

/* Equal heads promise texts of equal sizes. */
static bool is_like(const char *model, const struct event *event) {
    const size_t own = offsetof(struct record_head, context_size);
    struct likeness likeness;
    describe(event, &likeness);
    if (memcmp(model + own, (char *)&likeness.head + own, sizeof likeness.head - own) != 0)
        return false;
    model += sizeof likeness.head;
#pragma GCC unroll 5
    for (const struct text *text = likeness.texts; text < likeness.texts + SHARED_TEXTS; text++) {
        if (!text_equal(*text, (struct text){model, text->size}))
            return false;
        model += text->size;
    }
    return true;
}

bool record_add_short(struct buffer *records, size_t model, const struct event *event) {
    if (event->tagged || !is_like(records->data + model, event))
        return false;
    struct short_head head = {GUINT32_TO_LE(event->payload.size | SHORT), GUINT32_TO_LE(model)};
    buffer_add(records, &head, sizeof head);
    buffer_add_text(records, event->payload);
    return true;
}

static struct text take(struct text *rest, size_t size) {
    struct text taken = text_first(*rest, size);
    *rest = text_after(*rest, size);
    return taken;
}

static void read_sender(const struct record_head *head, struct sender *sender) {
    struct address address = {.port = GUINT16_FROM_LE(head->port)};
    memcpy(address.bytes, head->address, sizeof address.bytes);
    if (memcmp(&address, &sender->address, sizeof address) != 0)
        *sender = address_is_set(&address) ? sender_at(address) : sender_named("");
}

static bool read_tags(struct text *rest, struct event *event) {
    if (!rest->size)
        return false;
    uint8_t tagged = *take(rest, 1).data;
    for (size_t tag = 0; tag < EVENT_TAGS; tag++) {
        uint32_t size;
        if (!(tagged & 1U << tag))
            continue;
        if (rest->size < sizeof size)
            return false;
        memcpy(&size, take(rest, sizeof size).data, sizeof size);
        if (rest->size < GUINT32_FROM_LE(size))
            return false;
        event_set_tag(event, tag, take(rest, GUINT32_FROM_LE(size)));
    }
    return tagged == event->tagged;
}

/* Reads a full record up to its payload. */
static bool read_likeness(struct text *rest, struct record_head *head, struct record *record) {
    if (rest->size < sizeof *head)
        return false;
    memcpy(head, take(rest, sizeof *head).data, sizeof *head);
    uint8_t lane = head->lane & ~TAGS_FOLLOW;
    if (head->reason >= WEIR_REASONS || head->severity >= WEIR_SEVERITIES || lane >= WEIR_LANES)
        return false;
    struct text policy = take(rest, head->policy_size);
    memcpy(record->policy, policy.data, policy.size);
    record->policy[policy.size] = '\0';
    read_sender(head, &record->sender);

    struct event *event = &record->event;
    *event = (struct event){
        .alarm = GUINT64_FROM_LE(head->alarm),
        .sender = &record->sender,
        .arrival = {GINT64_FROM_LE(head->monotonic), GINT64_FROM_LE(head->wall)},
        .severity = head->severity,
        .flags = head->flags,
        .reason = head->reason,
        .lane = lane,
        .policy = record->policy,
        .tags = record->tags,
    };
    event->source = take(rest, head->source_size);
    event->host = take(rest, head->host_size);
    event->kind_name = take(rest, head->kind_size);
    event->context = take(rest, GUINT32_FROM_LE(head->context_size));
    return true;
}

/* If a short record is next, moves to its payload. */
static bool take_short_head(struct text *rest, struct short_head *head) {
    if (rest->size < sizeof *head)
        return false;
    memcpy(head, rest->data, sizeof *head);
    if (!(GUINT32_FROM_LE(head->payload_size) & SHORT))
        return false;
    *head = (struct short_head){GUINT32_FROM_LE(head->payload_size) & ~SHORT,
                                GUINT32_FROM_LE(head->model)};
    take(rest, sizeof *head);
    return true;
}

bool record_next(struct record_cursor *cursor, struct record *record) {
    struct text rest = text_after(cursor->records, cursor->offset);
    struct short_head brief;
    struct text model;
    bool is_short = take_short_head(&rest, &brief);
    if (is_short)
        model = text_after(text_first(cursor->records, cursor->offset), brief.model);
    struct record_head head;
    if (!read_likeness(is_short ? &model : &rest, &head, record))
        return false;
    size_t size = is_short ? brief.payload_size : GUINT32_FROM_LE(head.payload_size);
    record->event.payload = take(&rest, size);
    bool is_whole = record->event.payload.size == size &&
                    (!(head.lane & TAGS_FOLLOW) || read_tags(&rest, &record->event));
    cursor->offset = cursor->records.size - rest.size;
    return is_whole;
}

void record_skip_short(struct record_cursor *cursor) {
    struct text rest = text_after(cursor->records, cursor->offset);
    for (struct short_head head; take_short_head(&rest, &head);)
        take(&rest, head.payload_size);
    cursor->offset = cursor->records.size - rest.size;
}
