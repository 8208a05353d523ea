/* Cuts a byte stream into messages. Frames may end in LF, CRLF or NUL or be octet-counted, in any
 * mix, and may be split between reads at any byte. */
#pragma once

#include "base/message.h"
#include "scan/scan.h"

struct framer {
    const struct scan *scan;
    const struct sender *sender;
    size_t max_size;
    char counted_start;
    enum { FRAME_UNKNOWN, FRAME_LINE, FRAME_COUNTED } state;
    size_t remaining; /* of a counted frame */
    bool truncated;
    bool carry_was_given_out;
    struct buffer carry; /* the start of a frame that the last read did not finish */
};

void framer_init(struct framer *framer, const struct sender *sender, size_t max_size,
                 char counted_start);
void framer_destroy(struct framer *framer);

/* Takes from the padded `input` and returns how many messages it found, which last until the next
 * call. Call it until the input is empty. */
size_t framer_read(struct framer *framer, struct text *input, struct message *messages,
                   size_t room);

/* At the end of the stream: whether an unterminated message was left. */
bool framer_finish(struct framer *framer, struct message *message);

/* Bytes of an unfinished frame that the framer holds. */
size_t framer_pending(const struct framer *framer);

/* The memory that framer_shed would free, but for a few hundred bytes. */
size_t framer_held(const struct framer *framer);

/* Keeps only the start of an unfinished frame, which will come out as truncated. Returns whether
 * that cut anything. Messages given out earlier do not last beyond this. */
bool framer_shed(struct framer *framer);

/* Strips what is framing and not event: a byte order mark, and any LF, CR or NUL at the end. */
struct text without_framing(struct text frame);
