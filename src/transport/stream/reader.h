/* Reads a descriptor as a stream of frames, for a worker's intake. */
#pragma once

#include "transport/stream/framer.h"
#include "transport/transport.h"

struct reader {
    int fd;
    struct ssl_st *tls; /* NULL for plain text */
    const struct input_settings *settings;
    const struct station *station;
    struct sender sender;
    struct framer framer;
};

enum read_result {
    READ_MORE,
    READ_PAUSE, /* the pipeline asks for a moment */
    READ_EMPTY,
    READ_END,
};

/* How long a stream is left unread after READ_PAUSE. */
#define READ_PAUSE_TIME (&(struct timeval){.tv_usec = 2000})

void reader_init(struct reader *reader, int fd, struct sender sender,
                 const struct input_settings *settings, const struct station *station);
void reader_destroy(struct reader *reader);

/* One read, so that no stream keeps a worker from the others. */
enum read_result reader_step(struct reader *reader);

/* The same, whether or not the pipeline is ready: for shutting down. */
enum read_result reader_force_step(struct reader *reader);

/* Delivers an unterminated last frame. */
void reader_finish(struct reader *reader);
