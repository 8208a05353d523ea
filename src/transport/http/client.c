#include "transport/http/server.h"

#include "transport/refusals.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A stalled request may hold one, which is not counted. */
enum { LARGEST_SPARE = 1024 * 1024 };
/* In all. One OpenTelemetry Collector keeps ten requests under way. */
enum { MOST_SPARE_BYTES = 4 * LARGEST_SPARE };

/* Longer than clients keep an idle connection, so that none sends into one that is closing. */
static const weir_time LONGEST_IDLE = 300 * WEIR_SECOND;
static const weir_time LONGEST_LINGER = 5 * WEIR_SECOND;

/* Closing a socket while its client still sends resets the connection, and the client would never
 * see why it was refused. So what it sends is discarded for a while. */
struct lingerer {
    struct http_server *server;
    struct event *readable;
    weir_time until;
    GList link;
};

static void end_lingering(struct lingerer *lingerer) {
    int fd = event_get_fd(lingerer->readable);
    g_queue_unlink(&lingerer->server->lingerers, &lingerer->link);
    lingerer->server->counts->open--;
    event_free(lingerer->readable);
    close(fd);
    g_free(lingerer);
}

static void discard(int fd, short what, void *data) {
    struct lingerer *lingerer = data;
    ssize_t size = read(fd, lingerer->server->station->read_buffer, READ_BUFFER_SIZE);
    if (what & EV_TIMEOUT || !size || (size < 0 && errno != EAGAIN) ||
        clock_monotonic() >= lingerer->until)
        end_lingering(lingerer);
}

static void linger(struct http_server *server, int fd) {
    struct lingerer *lingerer = g_new(struct lingerer, 1);
    *lingerer = (struct lingerer){
        server,
        event_new(server->station->loop, fd, EV_READ | EV_PERSIST, discard, lingerer),
        clock_monotonic() + LONGEST_LINGER,
        {.data = lingerer}};
    server->counts->open++;
    g_queue_push_tail_link(&server->lingerers, &lingerer->link);
    event_add(lingerer->readable, &(struct timeval){.tv_sec = 1});
}

void server_end_lingering(struct http_server *server) {
    while (server->lingerers.head)
        end_lingering(server->lingerers.head->data);
}

void client_note_refusal(const struct client *client, const char *why) {
    client->server->counts->refused++;
    log_refusal(client->server->site, &client->sender, why);
}

static struct reply reply_to(const struct client *client, enum outcome outcome) {
    struct reply reply = {outcome_status(outcome), "application/json",
                          .headers = {outcome_header(outcome)}};
    client->request.api->reply(&client->request.haul, outcome, &reply);
    /* Few shippers show the reply to such a fault. */
    if (outcome == OUTCOME_MISPLACED_OTLP || outcome == OUTCOME_ONLY_LOGS)
        client_note_refusal(client, outcome_text(outcome));
    return reply;
}

enum MHD_Result client_answer(struct client *client) {
    struct reply reply = reply_to(client, client->request.outcome);
    if (reply.hangs_up)
        return MHD_NO;
    client->request.held += reply.body.size; /* until the client has read it */
    client->server->held += reply.body.size;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(
        reply.body.size, reply.body.data, g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(reply.headers); i++)
        if (reply.headers[i].name)
            MHD_add_response_header(response, reply.headers[i].name, reply.headers[i].value);
    if (client->server->is_closing)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply.content_type);
    client->request.stage = STAGE_ANSWERED;
    client_set_deadline(client, server_settings(client->server)->request_timeout);
    enum MHD_Result result = MHD_queue_response(client->connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

/* In the middle of a request the library can only hang up, which tells the client nothing. */
void client_interrupt(struct client *client, enum outcome outcome) {
    struct reply reply = reply_to(client, outcome);
    g_autoptr(GString) response = g_string_new(NULL);
    g_string_printf(
        response,
        "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: %s\r\nContent-Length: %zu\r\n",
        reply.status, MHD_get_reason_phrase_for(reply.status), reply.content_type, reply.body.size);
    for (size_t i = 0; i < G_N_ELEMENTS(reply.headers); i++)
        if (reply.headers[i].name)
            g_string_append_printf(response, "%s: %s\r\n", reply.headers[i].name,
                                   reply.headers[i].value);
    g_string_append(response, "\r\n");
    g_string_append_len(response, reply.body.data, (gssize)reply.body.size);
    if (client->session && !reply.hangs_up)
        gnutls_record_send(client->session, response->str, response->len);
    else if (!reply.hangs_up)
        send(client->fd, response->str, response->len, MSG_NOSIGNAL);
    buffer_free(&reply.body);
    client->request.stage = STAGE_ANSWERED;
    client->has_unread_body = true;
}

static void keep_spare(struct spare_bodies *spares, struct buffer *body) {
    if (!body->data || body->capacity > LARGEST_SPARE ||
        spares->count == G_N_ELEMENTS(spares->bodies) ||
        spares->bytes + body->capacity > MOST_SPARE_BYTES)
        return;
    spares->bodies[spares->count++] = (struct buffer){body->data, 0, body->capacity};
    spares->bytes += body->capacity;
    *body = (struct buffer){0};
}

struct buffer server_take_spare(struct http_server *server) {
    struct spare_bodies *spares = &server->spares;
    struct buffer body = spares->count ? spares->bodies[--spares->count] : (struct buffer){0};
    spares->bytes -= body.capacity;
    return body;
}

void client_end_request(struct client *client) {
    struct http_server *server = client->server;
    struct request *request = &client->request;
    if (request->stage == STAGE_NONE)
        return;
    keep_spare(&server->spares, &request->haul.body);
    server->held -= request->held;
    buffer_free(&request->compressed);
    haul_free(&request->haul, request->api);
    *request = (struct request){0};
    client_set_deadline(client, LONGEST_IDLE);
}

void client_cut_off(struct client *client, enum outcome outcome) {
    if (client->request.stage == STAGE_HEADERS || client->request.stage == STAGE_BODY)
        client_interrupt(client, outcome);
    client_end_request(client);
    shutdown(client->fd, SHUT_RDWR); /* the library sees the end, and frees the client */
}

static void on_deadline(int fd, short what, void *client) {
    (void)fd, (void)what;
    client_cut_off(client, OUTCOME_TOO_SLOW);
}

void client_set_deadline(struct client *client, weir_time patience) {
    struct timeval left = as_timeval(patience);
    event_add(client->deadline, &left);
}

struct client *client_new(struct http_server *server, struct MHD_Connection *connection) {
    const struct http_input_settings *settings = server_settings(server);
    struct client *client = g_new(struct client, 1);
    *client = (struct client){
        server, connection,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .sender = server->newcomer,
        .deadline = evtimer_new(server->station->loop, on_deadline, client)};
    if (settings->credentials) {
        client->session =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
        client->credentials =
            credentials_attach(settings->credentials, client->session, &client->greeting);
    }
    client->among_all.data = client;
    g_queue_push_tail_link(&server->clients, &client->among_all);
    server->counts->open++;
    client_set_deadline(client, settings->request_timeout);
    return client;
}

/* The library does not tell of a handshake that failed. */
static void note_failed_handshake(const struct client *client) {
    g_autoptr(GError) error = NULL;
    if (client->server->is_closing || greeting_succeeded(&client->greeting, &error))
        return;
    client_note_refusal(client, error->message);
}

void client_free(struct client *client) {
    struct http_server *server = client->server;
    int copy = client->has_unread_body ? fcntl(client->fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy >= 0)
        linger(server, copy);
    client_end_request(client);
    if (client->credentials) {
        note_failed_handshake(client);
        credentials_release(client->credentials);
    }
    server->counts->open--;
    g_queue_unlink(&server->clients, &client->among_all);
    event_free(client->deadline);
    g_free(client);
}
