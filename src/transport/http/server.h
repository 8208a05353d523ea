/* One worker's side of an HTTP input. Each of the files that serve it uses only those above it:
 *
 *   client.c    a connection: its deadlines, its replies, and its end
 *   head.c      a request's path and headers: who sends it, and which API it is for
 *   request.c   the rest of it, from its body to its reply
 *   server.c    runs libmicrohttpd in the worker's loop */
#pragma once

#include "transport/delivery.h"
#include "transport/http/api.h"
#include "transport/http/input_settings.h"
#include "transport/service.h"

#include <event2/event.h>
#include <microhttpd.h>
#include <pthread.h>

/* Empty buffers. Fresh pages are far dearer to write into than warm ones. */
struct spare_bodies {
    struct buffer bodies[16];
    size_t count;
    size_t bytes;
};

struct http_server {
    struct service service;
    const struct input_site *site;
    const struct station *station;
    struct connection_counts *counts;
    struct MHD_Daemon *daemon;
    struct event *activity;
    struct event *next_run;
    pthread_mutex_t lock;   /* guards `arrivals`; ThreadSanitizer cannot see GAsyncQueue's */
    GQueue arrivals;        /* from the accepting thread */
    struct sender newcomer; /* of the connection that is being added */
    GQueue clients;
    size_t most_clients; /* since memory was last given back */
    GQueue lingerers;
    bool is_closing;

    size_t held; /* by the bodies of all requests */
    struct spare_bodies spares;
    struct delivery_queue *deliveries;
};

enum stage {
    STAGE_NONE,
    STAGE_HEADERS,
    STAGE_BODY,
    STAGE_DELIVERY,
    STAGE_DECIDED,
    STAGE_ANSWERED,
};

/* Valid when zeroed. */
struct request {
    enum stage stage;
    const struct api *api;
    enum outcome outcome;
    bool is_at_otlp_path;
    bool is_compressed;
    struct buffer compressed; /* until it is whole, and is inflated into the haul */
    struct haul haul;
    size_t held;
    struct delivery delivery;
    bool is_suspended;
};

struct client {
    struct http_server *server;
    struct MHD_Connection *connection;
    int fd;
    gnutls_session_t session;        /* NULL without TLS, */
    struct credentials *credentials; /* and so is this */
    struct greeting greeting;
    struct sender sender;
    struct event *deadline;
    bool has_unread_body;
    struct request request;
    GList among_all;
};

static inline const struct http_input_settings *server_settings(const struct http_server *server) {
    return server->site->settings->endpoint.options;
}

static inline void server_run_soon(struct http_server *server) {
    event_add(server->next_run, &(struct timeval){0});
}

/* ---- client.c ---- */

struct client *client_new(struct http_server *server, struct MHD_Connection *connection);
void client_free(struct client *client);
void client_note_refusal(const struct client *client, const char *why);
void client_set_deadline(struct client *client, weir_time patience);
struct buffer server_take_spare(struct http_server *server); /* which may have no room yet */
void client_end_request(struct client *client);              /* if it has one */

/* Where libmicrohttpd takes a reply: before the body, or after it. */
enum MHD_Result client_answer(struct client *client);

/* At any other moment. The connection cannot be used afterwards. */
void client_interrupt(struct client *client, enum outcome outcome);

/* The same, from outside the library's calls for this client. */
void client_cut_off(struct client *client, enum outcome outcome);

void server_end_lingering(struct http_server *server);

/* ---- head.c ---- */

/* Moves the request on to STAGE_BODY, or decides its reply. */
enum MHD_Result head_take(struct client *client, const char *method, const char *path);

/* ---- request.c ---- */

void request_begin(struct client *client);

/* For each of libmicrohttpd's calls: with the headers, each part of the body, and its end. */
enum MHD_Result request_continue(struct client *client, const char *method, const char *path,
                                 struct text bytes);
