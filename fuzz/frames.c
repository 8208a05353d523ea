/* A stream gives the same messages however it is cut into reads, and with every vector kernel.
 *
 * Input: the size limit, the kernel, the room for messages, then the reads as pieces. */
#include "fuzz.h"

#include "transport/stream/framer.h"

enum { MOST_MESSAGES = 8, LONG_LINE_END = 8 };

struct reading {
    struct framer framer;
    size_t room;
    struct buffer transcript;
};

static void note(struct reading *reading, const struct message *message) {
    struct text bytes = message->bytes;
    REQUIRE(bytes.size <= reading->framer.max_size);
    if (message->flags & MESSAGE_ONE_LINE)
        REQUIRE(!memchr(bytes.data, '\n', bytes.size) && !memchr(bytes.data, '\0', bytes.size));
    /* How much of an oversize frame is seen depends on the reads. */
    if (message->flags & MESSAGE_TRUNCATED)
        return;
    buffer_add(&reading->transcript, &bytes.size, sizeof bytes.size);
    buffer_add_text(&reading->transcript, bytes);
}

static void feed(struct reading *reading, struct text bytes) {
    g_autofree char *copy = padded_copy(bytes);
    for (struct text input = {copy, bytes.size}; input.size;) {
        struct message messages[MOST_MESSAGES];
        size_t count = framer_read(&reading->framer, &input, messages, reading->room);
        REQUIRE(count <= reading->room);
        for (size_t i = 0; i < count; i++)
            note(reading, &messages[i]);
    }
    REQUIRE(framer_pending(&reading->framer) <= reading->framer.max_size + TEXT_PADDING);
}

static void finish(struct reading *reading) {
    struct message message;
    if (framer_finish(&reading->framer, &message))
        note(reading, &message);
    framer_destroy(&reading->framer);
}

/* The framer keeps only a few bytes beyond the limit, so a split frame that ends in many line ends
 * counts as oversize, where a whole one has them stripped first. */
static bool has_long_line_end(struct text stream) {
    size_t run = 0;
    for (size_t i = 0; i < stream.size && run < LONG_LINE_END; i++)
        run = memchr("\r\n", stream.data[i], sizeof "\r\n") ? run + 1 : 0;
    return run == LONG_LINE_END;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct text rest = {(const char *)data, size};
    const struct scan *kernels[SCAN_VARIANTS];
    size_t kernel_count = scan_variants(kernels);
    struct sender sender = sender_named("fuzz");
    struct reading whole = {.room = MOST_MESSAGES};
    framer_init(&whole.framer, &sender, 16 + (size_t)take_byte(&rest) * 4, '{');
    struct reading cut = whole;
    cut.framer.scan = kernels[take_byte(&rest) % kernel_count];
    cut.room = 1 + take_byte(&rest) % MOST_MESSAGES;

    struct buffer stream = {0};
    while (rest.size) {
        struct text piece = take_piece(&rest);
        buffer_add_text(&stream, piece);
        feed(&cut, piece);
    }
    if (stream.size)
        feed(&whole, buffer_text(&stream));
    finish(&cut);
    finish(&whole);
    REQUIRE(has_long_line_end(buffer_text(&stream)) ||
            text_equal(buffer_text(&cut.transcript), buffer_text(&whole.transcript)));
    buffer_free(&cut.transcript);
    buffer_free(&whole.transcript);
    buffer_free(&stream);
    return 0;
}
