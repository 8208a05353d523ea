#include "spool/block.h"

enum { SPARE_BLOCKS = 10, LARGEST_SPARE = 1024 * 1024 };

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

struct block *block_new(void) {
    struct block *block = g_new0(struct block, 1);
    block->link.data = block;
    return block;
}

void block_free(struct block *block) {
    if (block)
        buffer_free(&block->records);
    g_free(block);
}

void block_clear(struct block *block) {
    block->records.size = 0;
    block->has_tags = false;
    block->summary = (struct block_summary){0};
}

static void summarise(struct block *block, const struct event *event) {
    struct block_summary *summary = &block->summary;
    weir_time wall = event->arrival.wall;
    summary->events += !(event->flags & EVENT_MARK);
    if (!summary->reasons)
        summary->first_wall = summary->last_wall = wall;
    summary->first_wall = MIN(summary->first_wall, wall);
    summary->last_wall = MAX(summary->last_wall, wall);
    summary->reasons |= 1U << event->reason;
}

static void add_tags(struct block *block, const struct event *event) {
    block->has_tags = true;
    buffer_add(&block->records, &event->tagged, 1);
    for (size_t tag = 0; tag < EVENT_TAGS; tag++) {
        if (!event_has_tag(event, tag))
            continue;
        uint32_t size = GUINT32_TO_LE(event->tags[tag].size);
        buffer_add(&block->records, &size, sizeof size);
        buffer_add_text(&block->records, event->tags[tag]);
    }
}

void block_add(struct block *block, const struct event *event) {
    const struct text texts[] = {text_first(text_of(event->policy), UINT8_MAX),
                                 event->source,
                                 event->host,
                                 event->kind_name,
                                 event->context,
                                 event->payload};
    struct record_head head = {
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
        .policy_size = texts[0].size,
        .source_size = event->source.size,
        .host_size = event->host.size,
        .kind_size = event->kind_name.size,
    };
    memcpy(head.address, event->sender->address.bytes, sizeof head.address);
    size_t size = sizeof head;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        size += texts[i].size;
    char *room = mempcpy(buffer_reserve(&block->records, size), &head, sizeof head);
    block->records.size += size;
#pragma GCC unroll 6
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        room = texts[i].size ? mempcpy(room, texts[i].data, texts[i].size) : room;
    if (event->tagged)
        add_tags(block, event);
    summarise(block, event);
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

bool block_next(struct text *rest, struct record *record) {
    struct record_head head;
    if (rest->size < sizeof head)
        return false;
    memcpy(&head, take(rest, sizeof head).data, sizeof head);
    uint8_t lane = head.lane & ~TAGS_FOLLOW;
    if (head.reason >= WEIR_REASONS || head.severity >= WEIR_SEVERITIES || lane >= WEIR_LANES)
        return false;
    struct text policy = take(rest, head.policy_size);
    memcpy(record->policy, policy.data, policy.size);
    record->policy[policy.size] = '\0';
    read_sender(&head, &record->sender);

    struct event *event = &record->event;
    *event = (struct event){
        .alarm = GUINT64_FROM_LE(head.alarm),
        .sender = &record->sender,
        .arrival = {GINT64_FROM_LE(head.monotonic), GINT64_FROM_LE(head.wall)},
        .severity = head.severity,
        .flags = head.flags,
        .reason = head.reason,
        .lane = lane,
        .policy = record->policy,
        .tags = record->tags,
    };
    event->source = take(rest, head.source_size);
    event->host = take(rest, head.host_size);
    event->kind_name = take(rest, head.kind_size);
    event->context = take(rest, GUINT32_FROM_LE(head.context_size));
    event->payload = take(rest, GUINT32_FROM_LE(head.payload_size));
    return event->payload.size == GUINT32_FROM_LE(head.payload_size) &&
           (!(head.lane & TAGS_FOLLOW) || read_tags(rest, event));
}

void block_skip_alike(struct text *rest, const struct event *event) {
    struct record_head head;
    size_t names_size = event->source.size + event->host.size;
    for (const char *at = rest->data; !event->alarm && rest->size >= sizeof head; at = rest->data) {
        memcpy(&head, at, sizeof head);
        size_t size = sizeof head + head.policy_size + names_size + head.kind_size +
                      GUINT32_FROM_LE(head.context_size) + GUINT32_FROM_LE(head.payload_size);
        if (size > rest->size || head.alarm || head.lane & TAGS_FOLLOW ||
            head.source_size != event->source.size || head.host_size != event->host.size ||
            memcmp(head.address, event->sender->address.bytes, sizeof head.address) != 0 ||
            memcmp(at + sizeof head + head.policy_size, event->source.data, names_size) != 0)
            return;
        *rest = text_after(*rest, size);
    }
}

void block_queue_add(struct block_queue *queue, const struct event *event) {
    struct block *block = g_queue_peek_tail(&queue->blocks);
    if (!block || block->records.size >= queue->block_size) {
        block = queue->spare.length ? g_queue_pop_head_link(&queue->spare)->data : block_new();
        block->born = clock_monotonic();
        g_queue_push_tail_link(&queue->blocks, &block->link);
    }
    size_t before = block->records.size;
    block_add(block, event);
    queue->bytes += block->records.size - before;
}

struct block *block_queue_first(const struct block_queue *queue) {
    return queue->blocks.head ? queue->blocks.head->data : NULL;
}

struct block *block_queue_take(struct block_queue *queue) {
    struct block *block = block_queue_first(queue);
    if (block) {
        g_queue_pop_head_link(&queue->blocks);
        queue->bytes -= block->records.size;
    }
    return block;
}

void block_queue_put_back(struct block_queue *queue, struct block *block) {
    g_queue_push_head_link(&queue->blocks, &block->link);
    queue->bytes += block->records.size;
}

void block_queue_recycle(struct block_queue *queue, struct block *block) {
    block_clear(block);
    if (queue->spare.length < SPARE_BLOCKS && block->records.capacity <= LARGEST_SPARE)
        g_queue_push_head_link(&queue->spare, &block->link);
    else
        block_free(block);
}

void block_queue_destroy(struct block_queue *queue) {
    while (queue->blocks.length)
        block_free(block_queue_take(queue));
    while (queue->spare.length)
        block_free(g_queue_pop_head_link(&queue->spare)->data);
}
