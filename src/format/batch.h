/* The events of one read, and room for the names that are made for them. */
#pragma once

#include "base/event.h"
#include "base/message.h"

enum { BATCH_EVENTS = 1536, BATCH_TEXT_PER_EVENT = 1024 };

struct batch {
    struct event events[BATCH_EVENTS];
    struct text tags[BATCH_EVENTS][EVENT_TAGS];
    size_t count;
    struct moment arrival;
    size_t text_size;
    char text[BATCH_EVENTS * BATCH_TEXT_PER_EVENT + TEXT_PADDING];
    /* A decoder that leaves work for the end of the batch says so here. */
    void (*complete)(void *decoder, struct batch *batch);
    void *decoder;
    /* Hands the events on. It may be called in the middle of a message. */
    void (*consume)(struct batch *batch, void *context);
    void *context;
};

static inline void batch_flush(struct batch *batch) {
    if (batch->count && batch->complete)
        batch->complete(batch->decoder, batch);
    if (batch->count)
        batch->consume(batch, batch->context);
    batch->count = 0;
    batch->text_size = 0;
}

static inline void batch_find_kinds(const struct event *events, size_t count) {
    const struct event *all[BATCH_EVENTS];
    for (size_t i = 0; i < count; i++)
        all[i] = &events[i];
    events_find_kinds(all, count);
}

/* Returns for how many of those events there is room. Earlier ones may be consumed to make it. */
static inline size_t batch_make_room(struct batch *batch, size_t wanted) {
    if (batch->count == BATCH_EVENTS)
        batch_flush(batch);
    return MIN(wanted, BATCH_EVENTS - batch->count);
}

static inline void event_begin(struct event *restrict event, const struct message *message,
                               struct moment arrival, struct text *tags) {
    static const struct event blank = {.host = {""},
                                       .source = {""},
                                       .kind_name = {""},
                                       .context = {""},
                                       .lane = WEIR_LANE_ORDINARY};
    /* By vectors: the compiler would clear it with a slow instruction, or store each field. */
    typedef char piece __attribute__((vector_size(32), aligned(1), may_alias));
    enum { FIRST = offsetof(struct event, host), END = offsetof(struct event, meta) };
    for (size_t at = FIRST; at < END; at += sizeof(piece))
        *(piece *)((char *)event + MIN(at, END - sizeof(piece))) =
            *(const piece *)((const char *)&blank + MIN(at, END - sizeof(piece)));
    bool truncated = message->flags & MESSAGE_TRUNCATED;
    event->payload = message->bytes;
    event->sender = message->sender;
    event->arrival = arrival;
    event->meta = message->meta;
    event->tags = tags;
    event->flags = (message->flags & MESSAGE_ONE_LINE ? EVENT_ONE_LINE : 0) |
                   (truncated ? EVENT_TRUNCATED : 0);
    if (G_UNLIKELY(truncated))
        event->reason = message->flags & MESSAGE_INCOMPLETE ? WEIR_INCOMPLETE : WEIR_OVERSIZE;
}

/* An event for each whole message, for which there must be room. Returns the first. */
static inline struct event *batch_add_all(struct batch *batch, const struct message *messages,
                                          size_t count) {
    const size_t first = batch->count;
    const struct moment arrival = batch->arrival;
    batch->count += count;
    for (size_t i = 0; i < count; i++) {
        /* A batch is larger than the nearest cache. */
        __builtin_prefetch(messages[i].bytes.data);
        __builtin_prefetch(messages[i].bytes.data + 64);
        __builtin_prefetch(messages[i].bytes.data + 128);
        event_begin(&batch->events[first + i], &messages[i], arrival, batch->tags[first + i]);
    }
    return &batch->events[first];
}

/* Earlier events may be consumed first, so finish each before adding the next. */
static inline struct event *batch_add(struct batch *batch, const struct message *message,
                                      struct text payload) {
    batch_make_room(batch, 1);
    struct event *event = &batch->events[batch->count];
    event_begin(event, message, batch->arrival, batch->tags[batch->count++]);
    event->payload = payload;
    return event;
}

/* Room for `size` bytes that last as long as the batch. All that is made for one event, by the
 * decoder and the pipeline, must fit in BATCH_TEXT_PER_EVENT. */
static inline char *batch_text(struct batch *batch, size_t size) {
    char *room = batch->text + batch->text_size;
    batch->text_size += size;
    return room;
}

/* A NUL-terminated copy of a name, cut to the length that the engine keeps. It takes whole
 * vectors of room, so that copying it by vectors to the next room does not overlap. */
static inline struct text batch_keep_name(struct batch *batch, struct text name) {
    name = text_first(name, WEIR_NAME_MAX);
    char *copy = batch_text(batch, (name.size / TEXT_PADDING + 1) * TEXT_PADDING);
    memcpy(copy, name.data, name.size);
    copy[name.size] = '\0';
    return (struct text){copy, name.size};
}

/* For a format that takes its messages one at a time. */
static inline void batch_decode_each(struct batch *batch, const struct message *messages,
                                     size_t count, void *decoder,
                                     void decode(void *, const struct message *, struct batch *)) {
    for (size_t i = 0; i < count; i++) {
        /* A batch is larger than the nearest cache. */
        const char *soon = messages[MIN(i + 2, count - 1)].bytes.data;
        __builtin_prefetch(soon);
        __builtin_prefetch(soon + 64);
        __builtin_prefetch(soon + 128);
        decode(decoder, &messages[i], batch);
    }
}
