#include "transport/stream/reader.h"

#include "transport/stream/tls.h"

#include <errno.h>
#include <unistd.h>

enum { MESSAGES_AT_ONCE = 1536 };

void reader_init(struct reader *reader, int fd, struct sender sender,
                 const struct input_settings *settings, const struct station *station) {
    *reader = (struct reader){.fd = fd, .settings = settings, .station = station, .sender = sender};
    framer_init(&reader->framer, &reader->sender, settings->max_event_size,
                settings->counted_start);
}

void reader_destroy(struct reader *reader) {
    framer_destroy(&reader->framer);
    g_clear_pointer(&reader->tls, tls_free);
    if (reader->fd >= 0)
        close(reader->fd);
}

static size_t read_some(struct reader *reader, bool *ended) {
    char *buffer = reader->station->read_buffer;
    if (reader->tls)
        return tls_read(reader->tls, reader->fd, buffer, ended);
    ssize_t size = read(reader->fd, buffer, READ_BUFFER_SIZE);
    *ended = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
    return MAX(size, 0);
}

enum read_result reader_force_step(struct reader *reader) {
    struct intake *intake = reader->station->intake;
    bool ended;
    size_t size = read_some(reader, &ended);
    reader->framer.max_size = reader->settings->max_event_size; /* a reload may change it */

    bool may_go_on = true;
    for (struct text input = {reader->station->read_buffer, size}; input.size;) {
        struct message messages[MESSAGES_AT_ONCE];
        size_t count = framer_read(&reader->framer, &input, messages, MESSAGES_AT_ONCE);
        if (count)
            may_go_on &= intake->deliver(intake, messages, count, true);
    }
    if (ended || !size)
        return ended ? READ_END : READ_EMPTY;
    return may_go_on ? READ_MORE : READ_PAUSE;
}

enum read_result reader_step(struct reader *reader) {
    struct intake *intake = reader->station->intake;
    return intake->is_ready(intake) ? reader_force_step(reader) : READ_PAUSE;
}

void reader_finish(struct reader *reader) {
    struct intake *intake = reader->station->intake;
    struct message message;
    if (framer_finish(&reader->framer, &message))
        intake->deliver(intake, &message, 1, true);
}
