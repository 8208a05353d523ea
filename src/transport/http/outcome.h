/* Every way in which a request to an HTTP input can end. */
#pragma once

#include "base/buffer.h"

enum outcome {
    OUTCOME_SUCCESS,
    OUTCOME_HEALTHY,
    OUTCOME_UNHEALTHY,
    OUTCOME_BUSY,
    OUTCOME_NO_TOKEN,
    OUTCOME_BAD_AUTHORIZATION,
    OUTCOME_UNKNOWN_TOKEN,
    OUTCOME_NOT_FOUND,
    OUTCOME_WRONG_METHOD,
    OUTCOME_NO_ACKS,
    OUTCOME_TOO_SLOW,
    OUTCOME_BODY_TOO_LARGE,
    OUTCOME_INFLATED_TOO_LARGE,
    OUTCOME_TOO_MANY_EVENTS,
    OUTCOME_UNKNOWN_ENCODING,
    OUTCOME_BAD_GZIP,
    OUTCOME_NO_DATA,
    /* The rest are faults of one event. */
    OUTCOME_BAD_JSON,
    OUTCOME_TOO_DEEP,
    OUTCOME_EVENT_MISSING,
    OUTCOME_EVENT_BLANK,
};

struct reply {
    enum outcome outcome;
    bool is_hec;
    size_t events; /* how many were taken */
};

unsigned reply_status(struct reply reply);

/* The one header that goes with its status; `*name` is NULL if there is none. */
const char *reply_header(struct reply reply, const char **name);

void reply_write_body(struct reply reply, struct buffer *out);
