#include "output/tail.h"

#include "base/files.h"
#include "base/hash.h"

#include <unistd.h>

/* As much as Linux lets a socket hold unread, by default. */
enum { MOST_KEPT = 6 * 1024 * 1024, STRETCH_SIZE = 32 * 1024, MOST_SPARES = 4 };
/* An event at which the collector always hangs up must not be repeated for ever. */
enum { MOST_RESETS = 3 };

static const weir_time LONGEST_KEPT = 10 * WEIR_SECOND;
static const char MAGIC[] = "WEIRTAIL\1\0\0"; /* the last four bytes are the version */

struct stretch {
    struct wire wire;
    weir_time begun;
};

static void free_stretch(void *stretch) {
    wire_free(&((struct stretch *)stretch)->wire);
    g_free(stretch);
}

static struct stretch *new_stretch(struct tail *tail, weir_time now) {
    struct stretch *stretch =
        tail->spares.length ? g_queue_pop_head(&tail->spares) : g_new0(struct stretch, 1);
    wire_clear(&stretch->wire);
    stretch->begun = now;
    return stretch;
}

static void add_frame(struct wire *wire, struct text bytes, size_t events) {
    buffer_add_text(&wire->bytes, bytes);
    wire_end_frame(wire, events, &(struct address){0});
}

static void copy_frames(struct wire *to, const struct wire *from, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        add_frame(to, wire_frame_bytes(from, i), wire_frame(from, i)->events);
}

static void cut_to_sent(struct wire *wire) {
    wire->frames.size = wire->frames_sent * sizeof(struct frame);
    wire->bytes.size = wire_frame_begin(wire, wire->frames_sent);
}

static uint64_t events_of(const struct wire *wire) {
    return wire_events(wire, 0, wire_frame_count(wire));
}

static void forget_old(struct tail *tail, struct sink *sink, weir_time now) {
    for (struct stretch *oldest; (oldest = g_queue_peek_head(&tail->written));) {
        bool is_old = now - oldest->begun > LONGEST_KEPT && !sink->unacknowledged(sink);
        if (!is_old && tail->bytes - oldest->wire.bytes.size < MOST_KEPT)
            return;
        tail->bytes -= oldest->wire.bytes.size;
        tail->resets_in_a_row = 0;
        g_queue_push_head(&tail->spares, g_queue_pop_head(&tail->written));
        while (tail->spares.length > (is_old ? 1 : MOST_SPARES))
            free_stretch(g_queue_pop_tail(&tail->spares));
    }
}

void tail_keep(struct tail *tail, struct wire *wire, struct sink *sink) {
    weir_time now = clock_monotonic();
    forget_old(tail, sink, now);
    size_t size = wire_frame_begin(wire, wire->frames_sent);
    tail->bytes += size;
    tail->partial = wire->bytes_sent ? wire->bytes_sent - size : tail->partial;
    bool is_large = size >= STRETCH_SIZE;
    struct stretch *last = g_queue_peek_tail(&tail->written);
    if (size && (is_large || !last || last->wire.bytes.size >= STRETCH_SIZE ||
                 now - last->begun > WEIR_SECOND))
        g_queue_push_tail(&tail->written, last = new_stretch(tail, now));
    if (is_large) { /* it has a stretch to itself, so it can hand over its bytes */
        struct buffer emptied = last->wire.bytes;
        cut_to_sent(wire);
        last->wire.bytes = wire->bytes;
        wire->bytes = emptied;
        buffer_add_text(&last->wire.frames, buffer_text(&wire->frames));
    } else if (size) {
        copy_frames(&last->wire, wire, 0, wire->frames_sent);
    }
    wire_clear(wire);
}

static void repeat_first(struct tail *tail, const struct wire *wire, size_t first) {
    if (first == wire_frame_count(wire))
        return;
    struct stretch *repeat = new_stretch(tail, 0);
    copy_frames(&repeat->wire, wire, first, wire_frame_count(wire));
    tail->repeat_events += events_of(&repeat->wire);
    g_queue_push_head(&tail->repeats, repeat);
}

/* A repeat that was under way is split into what was written and what was not. */
static void interrupt_repeat(struct tail *tail) {
    struct wire *wire = tail_next_repeat(tail);
    if (!wire || !wire->bytes_sent)
        return;
    struct stretch *stretch = g_queue_pop_head(&tail->repeats);
    tail->repeat_events -= events_of(wire);
    repeat_first(tail, wire, wire->frames_sent);
    cut_to_sent(wire);
    tail->partial = wire->bytes_sent - wire->bytes.size;
    g_queue_push_tail(&tail->written, stretch);
}

void tail_end(struct tail *tail, size_t size, bool was_reset) {
    interrupt_repeat(tail);
    size -= MIN(size, tail->partial);
    if (!was_reset)
        tail->resets_in_a_row = 0;
    else if (tail->resets_in_a_row++ < MOST_RESETS)
        size = SIZE_MAX;
    for (struct stretch *stretch; (stretch = g_queue_pop_tail(&tail->written));) {
        size_t first = wire_frame_count(&stretch->wire);
        for (; first && size; first--)
            size -= MIN(size, wire_frame_bytes(&stretch->wire, first - 1).size);
        repeat_first(tail, &stretch->wire, first);
        free_stretch(stretch);
    }
    tail->bytes = tail->partial = 0;
}

struct wire *tail_next_repeat(const struct tail *tail) {
    return tail->repeats.head ? &((struct stretch *)tail->repeats.head->data)->wire : NULL;
}

void tail_rewind_repeat(struct tail *tail) {
    struct wire *wire = tail_next_repeat(tail);
    if (wire)
        wire->bytes_sent = wire_frame_begin(wire, wire->frames_sent);
}

uint64_t tail_finish_repeat(struct tail *tail, struct sink *sink) {
    struct stretch *stretch = g_queue_pop_head(&tail->repeats);
    uint64_t events = events_of(&stretch->wire);
    tail->repeat_events -= events;
    if (sink && sink->linger)
        tail_keep(tail, &stretch->wire, sink);
    free_stretch(stretch);
    return events;
}

/* After the magic: each frame's size and events in 32 bits, and its bytes; then a checksum. */
bool tail_save(const struct tail *tail, const char *path, GError **error) {
    if (!tail->repeats.length) {
        unlink(path);
        return true;
    }
    struct buffer out = {0};
    buffer_add(&out, MAGIC, sizeof MAGIC);
    for (const GList *each = tail->repeats.head; each; each = each->next) {
        const struct wire *wire = &((struct stretch *)each->data)->wire;
        for (size_t i = 0; i < wire_frame_count(wire); i++) {
            struct text bytes = wire_frame_bytes(wire, i);
            uint32_t head[] = {GUINT32_TO_LE(bytes.size),
                               GUINT32_TO_LE(wire_frame(wire, i)->events)};
            buffer_add(&out, head, sizeof head);
            buffer_add_text(&out, bytes);
        }
    }
    uint64_t checksum = GUINT64_TO_LE(hash_text(buffer_text(&out), 0));
    buffer_add(&out, &checksum, sizeof checksum);
    g_autofree char *directory = g_path_get_dirname(path);
    bool saved = make_private_directory(directory, error) &&
                 g_file_set_contents_full(
                     path, out.data, (gssize)out.size,
                     G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
    buffer_free(&out);
    return saved;
}

bool tail_load(struct tail *tail, const char *path, GError **error) {
    g_autofree char *contents = NULL;
    size_t size;
    uint64_t checksum = 0;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_get_contents(path, &contents, &size, error))
        return false;
    struct text rest = {contents, size - MIN(size, sizeof checksum)};
    memcpy(&checksum, text_end(rest), size - rest.size);
    if (!text_starts(rest, (struct text){MAGIC, sizeof MAGIC}) ||
        GUINT64_FROM_LE(checksum) != hash_text(rest, 0))
        return fail(error, "%s is damaged, or from a newer weir", path);
    uint32_t head[2];
    for (rest = text_after(rest, sizeof MAGIC); rest.size >= sizeof head;) {
        struct stretch *last = g_queue_peek_tail(&tail->repeats);
        if (!last || last->wire.bytes.size >= STRETCH_SIZE)
            g_queue_push_tail(&tail->repeats, last = new_stretch(tail, 0));
        memcpy(head, rest.data, sizeof head);
        struct text bytes = text_first(text_after(rest, sizeof head), GUINT32_FROM_LE(head[0]));
        add_frame(&last->wire, bytes, GUINT32_FROM_LE(head[1]));
        tail->repeat_events += GUINT32_FROM_LE(head[1]);
        rest = text_after(rest, sizeof head + bytes.size);
    }
    return true;
}

void tail_free(struct tail *tail) {
    g_queue_clear_full(&tail->written, free_stretch);
    g_queue_clear_full(&tail->repeats, free_stretch);
    g_queue_clear_full(&tail->spares, free_stretch);
}
