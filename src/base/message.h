/* What transports and formats hand each other: messages in, and frames out. */
#pragma once

#include "base/address.h"
#include "base/buffer.h"

#include <weir.h>

enum message_flag {
    MESSAGE_ONE_LINE = 1,   /* known to hold no LF or NUL */
    MESSAGE_TRUNCATED = 2,  /* past the size limit: only its start is here */
    MESSAGE_INCOMPLETE = 4, /* truncated because its stream broke off, and not for its size */
    MESSAGE_OVERSIZE = 16,  /* past the size limit, but all here; only with a wrapping */
};

/* The way back to a sender, for as long as its message is being delivered. */
struct caller {
    void (*answer)(const struct caller *caller, struct text datagram);
    /* The same, but only once all that has been admitted so far is delivered or on disk. */
    void (*acknowledge)(const struct caller *caller, struct text datagram);
};

/* What an input knows of a JSON object that it has written for an OTLP record. With that, most such
 * objects need not be scanned. The texts are padded. */
struct outline {
    struct text resource; /* that member, in the message */
    struct text severity_text;
    struct text body; /* without escapes */
    uint32_t severity_number;
    bool has_observed_time;
    bool has_plain_body; /* it is written without escapes, too */
    bool tells_all;      /* the body is a string in UTF-8, and nothing names the event */
};

struct log_record {
    struct text protobuf; /* becomes TAG_OTLP, */
    struct text groups;   /* and this the context */
    struct outline outline;
};

/* What came with a message that holds exactly one event, as over Splunk HEC. */
struct wrapping {
    struct text envelope; /* a JSON object, or empty */
    struct text host;     /* for an event that names none; padded */
    struct text workload; /* unless empty, it stands for the host, whatever the event names */
    struct text action;   /* unless empty, it becomes TAG_ACTION */
    const struct log_record *otlp; /* may be NULL */
    bool holds_event;              /* so that the envelope can travel in its place */
};

/* When a message first arrived that has since been kept in a log, as in Kafka. */
struct origin {
    weir_time wall;
    struct weir_record record;
};

/* What only some inputs know of a message. Each part may be NULL. */
struct meta {
    const struct caller *caller;
    const struct wrapping *wrapping;
    const struct origin *origin; /* all the messages of a delivery have one, or none has */
};

struct message {
    struct text bytes; /* padded, without framing */
    const struct sender *sender;
    unsigned flags;
    const struct meta *meta; /* may be NULL */
};

/* NULL if the message cannot be answered, as in a simulation. */
static inline const struct caller *message_caller(const struct message *message) {
    return message->meta ? message->meta->caller : NULL;
}

static inline const struct wrapping *message_wrapping(const struct message *message) {
    return message->meta ? message->meta->wrapping : NULL;
}

/* NULL unless it was made from an OTLP record. */
static inline const struct log_record *message_record(const struct message *message) {
    return message_wrapping(message) ? message->meta->wrapping->otlp : NULL;
}

enum framing {
    FRAMING_LINES,
    FRAMING_OCTETS,
    FRAMING_DATAGRAMS,
    FRAMING_WRAPPED,       /* none, and the sink sends each event's host beside it */
    FRAMING_GUARDED_LINES, /* for a reader that takes octet counts too */
};

/* One datagram, or one framed piece of a stream. */
struct frame {
    uint32_t end;    /* offset in the wire's bytes */
    uint32_t events; /* how many of the encoded events it completes */
    struct address sender;
    /* For a datagram that awaits an answer. */
    uint16_t subject; /* unless 0: it is not sent while an earlier one on this subject is open */
    uint32_t ticket;  /* what its answer will quote */
};

/* Encoded events on their way to an output. */
struct wire {
    struct buffer bytes;
    struct buffer frames;
    size_t bytes_sent;
    size_t frames_sent;
};

static inline size_t wire_frame_count(const struct wire *wire) {
    return wire->frames.size / sizeof(struct frame);
}

static inline const struct frame *wire_frame(const struct wire *wire, size_t index) {
    return (const struct frame *)wire->frames.data + index;
}

/* The size of the frames before this one. */
static inline size_t wire_frame_begin(const struct wire *wire, size_t index) {
    return index ? wire_frame(wire, index - 1)->end : 0;
}

/* How many events the frames from `first` to before `end` complete. */
static inline size_t wire_events(const struct wire *wire, size_t first, size_t end) {
    size_t events = 0;
    for (size_t i = first; i < end; i++)
        events += wire_frame(wire, i)->events;
    return events;
}

static inline struct text wire_frame_bytes(const struct wire *wire, size_t index) {
    size_t begin = wire_frame_begin(wire, index);
    return (struct text){wire->bytes.data + begin, wire_frame(wire, index)->end - begin};
}

static inline void wire_add_frame(struct wire *wire, size_t end, size_t events,
                                  const struct address *sender) {
    struct frame *frame = (struct frame *)buffer_reserve(&wire->frames, sizeof *frame);
    frame->end = end;
    frame->events = events;
    frame->sender = *sender;
    frame->subject = frame->ticket = 0;
    wire->frames.size += sizeof(struct frame);
}

/* Makes a frame of the bytes added since the last one. */
static inline void wire_end_frame(struct wire *wire, size_t events, const struct address *sender) {
    wire_add_frame(wire, wire->bytes.size, events, sender);
}

static inline void wire_clear(struct wire *wire) {
    wire->bytes.size = wire->frames.size = wire->bytes_sent = wire->frames_sent = 0;
}

static inline void wire_free(struct wire *wire) {
    buffer_free(&wire->bytes);
    buffer_free(&wire->frames);
}
