/* Shared by the files of this folder only. */
#pragma once

#include "relay/relay.h"

struct MHD_Connection;

struct request {
    struct relay *relay;
    struct MHD_Connection *connection;
    struct text body; /* padded */
};

struct reply {
    unsigned status;
    const char *type;
    struct buffer body;
};

typedef void page(const struct request *request, struct reply *reply);

page attack_page, metrics_page, health_page, status_page, sources_page, accept_page, forget_page,
    learn_page;

page reload_page, replay_page;

/* A query parameter, or NULL. */
const char *request_argument(const struct request *request, const char *name);

/* Takes over `value`. */
void reply_json(struct reply *reply, unsigned status, json_t *value);
void reply_error(struct reply *reply, unsigned status, const char *format, ...) G_GNUC_PRINTF(3, 4);

json_t *attack_json(const struct pipeline *pipeline, const json_t *measures);
