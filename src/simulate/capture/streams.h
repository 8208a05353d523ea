/* Puts captured TCP segments in order, once each, and cuts the streams into messages. */
#pragma once

#include "base/clock.h"
#include "base/message.h"
#include "simulate/capture/packet.h"

struct stream_reading {
    size_t max_event_size;
    char counted_start;
    void (*on_message)(const struct message *message, void *context);
    void *context;
    uint64_t *gaps; /* counts the stretches that the capture missed */
};

struct streams;

struct streams *streams_new(struct stream_reading reading);
void streams_free(struct streams *streams);

void streams_add(struct streams *streams, const struct packet *segment, weir_time now);

/* Ends the stream that has been idle longest, if there is any. */
bool streams_end_one(struct streams *streams);
