/* Turns a request's log records into messages, some at a time. */
#pragma once

#include "transport/http/outcome.h"
#include "transport/otlp/protobuf.h"
#include "transport/otlp/record_json.h"
#include "transport/slice.h"

/* A resource or a scope, as each of its records gets it. */
struct surroundings {
    struct pb_walk members;
    size_t json_end; /* in the reader's buffers */
    size_t kept_end;
    bool is_sound;
};

/* Valid when zeroed. */
struct record_reader {
    size_t count;
    size_t taken;
    size_t rejected;   /* of those taken */
    bool has_trailers; /* in some scope, other fields follow a record */
    struct pb_walk resources;
    struct surroundings resource;
    struct surroundings scope;
    struct buffer json;
    struct buffer kept;
    struct buffer workload;
    struct text host;
    struct text groups_in_slice;   /* a copy of `kept`; empty until one is made, */
    struct text workload_in_slice; /* along with this */
    bool is_at_record;             /* that the scope's walk has reached, and no slice has taken */
    struct recent_times recent;
};

/* Counts the records of a request in padded protobuf, which must stay in place. */
enum outcome records_open(struct record_reader *reader, struct text request,
                          size_t max_inflated_size);

/* As for a delivery. Records that are broken are left out, and counted. */
bool records_fill(struct record_reader *reader, const struct sender *sender, size_t max_event_size,
                  struct slice *slice);

/* Once all are delivered. A request with no sound record has failed. */
enum outcome records_outcome(const struct record_reader *reader);
void records_write_response(const struct record_reader *reader, struct buffer *protobuf);

void records_free(struct record_reader *reader);
