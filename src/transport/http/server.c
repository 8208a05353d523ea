#include "transport/http/server.h"

#include "transport/http/http.h"

#include <malloc.h>
#include <poll.h>

enum { RUNS_AT_ONCE = 16, CROWD = 32 };

struct arrival {
    int fd;
    struct sender sender;
};

static struct client *client_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_connection(void *server, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode what) {
    if (what == MHD_CONNECTION_NOTIFY_STARTED)
        *client = client_new(server, connection);
    else
        client_free(*client);
}

static void *on_request_line(void *server, const char *target, struct MHD_Connection *connection) {
    (void)server, (void)target;
    request_begin(client_of(connection));
    return client_of(connection);
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **client) {
    (void)server, (void)connection, (void)version;
    struct text bytes = {upload, *upload_size};
    *upload_size = 0;
    return request_continue(*client, method, path, bytes);
}

static void on_completed(void *server, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode why) {
    (void)server, (void)state, (void)why;
    client_end_request(client_of(connection));
}

static void take_arrivals(struct http_server *server) {
    pthread_mutex_lock(&server->lock);
    GQueue arrivals = server->arrivals;
    g_queue_init(&server->arrivals);
    pthread_mutex_unlock(&server->lock);
    for (struct arrival *arrival; (arrival = g_queue_pop_head(&arrivals));) {
        struct sockaddr unused = {.sa_family = AF_INET};
        server->newcomer = arrival->sender;
        MHD_add_connection(server->daemon, arrival->fd, &unused, sizeof unused);
        server->counts->open--; /* it is now counted as a client, or closed */
        g_free(arrival);
    }
}

/* Returns whether there is more to do at once. */
static bool run(struct http_server *server) {
    bool has_more = true;
    take_arrivals(server);
    for (size_t i = 0; i < RUNS_AT_ONCE && has_more; i++) {
        MHD_UNSIGNED_LONG_LONG wait;
        MHD_run(server->daemon);
        has_more = MHD_get_timeout(server->daemon, &wait) == MHD_YES;
    }
    return has_more;
}

/* The allocator would keep the buffers of a crowd that has gone. */
static void give_memory_back(struct http_server *server) {
    server->most_clients = MAX(server->most_clients, server->clients.length);
    if (server->most_clients < CROWD || server->clients.length > server->most_clients / 4)
        return;
    server->most_clients = server->clients.length;
    malloc_trim(0);
}

static void on_activity(int fd, short what, void *server) {
    (void)fd, (void)what;
    if (run(server))
        server_run_soon(server);
    give_memory_back(server);
}

static void add(struct service *service, int fd, struct sender sender) {
    struct http_server *server = (struct http_server *)service;
    struct arrival arrival = {fd, sender};
    server->counts->open++;
    pthread_mutex_lock(&server->lock);
    g_queue_push_tail(&server->arrivals, g_memdup2(&arrival, sizeof arrival));
    pthread_mutex_unlock(&server->lock);
    event_active(server->activity, 0, 0);
}

static bool drain(struct service *service, int patience_ms) {
    struct http_server *server = (struct http_server *)service;
    server->is_closing = true;
    bool is_busy = delivery_queue_drain(server->deliveries);
    if (run(server))
        return true;
    struct pollfd activity = {event_get_fd(server->activity), POLLIN, 0};
    return poll(&activity, 1, is_busy ? 0 : patience_ms) > 0 || is_busy;
}

static void free_server(struct service *service) {
    struct http_server *server = (struct http_server *)service;
    /* The library must be left no suspended connection, and each run may suspend more. */
    delivery_queue_give_up(server->deliveries);
    do
        run(server);
    while (delivery_queue_give_up(server->deliveries));
    event_free(server->activity);
    MHD_stop_daemon(server->daemon);
    server_end_lingering(server);
    event_free(server->next_run);
    delivery_queue_free(server->deliveries);
    for (size_t i = 0; i < server->spares.count; i++)
        buffer_free(&server->spares.bodies[i]);
    g_free(server);
}

/* The library insists on a certificate of its own, but no connection is left with it. */
static int offer_no_certificate(void) {
    return -1;
}

static struct MHD_Daemon *start_daemon(struct http_server *server) {
    bool uses_tls = server->site->settings->endpoint.tls;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_CONNECTION_LIMIT, INT_MAX, NULL}, /* the listener keeps to max_connections */
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_request_line, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, server},
        {uses_tls ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, 0, TLS_PRIORITIES},
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, offer_no_certificate},
        {MHD_OPTION_END, 0, NULL}};
    return MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
                                (uses_tls ? MHD_USE_TLS : 0),
                            0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options,
                            MHD_OPTION_END);
}

static struct service *new_server(const struct input_site *site, const struct station *station,
                                  struct connection_counts *counts, GError **error) {
    struct http_server *server = g_new(struct http_server, 1);
    *server =
        (struct http_server){{add, NULL, drain, free_server}, site, station, .counts = counts};
    server->daemon = start_daemon(server);
    if (!server->daemon) {
        fail(error, "cannot serve HTTP on %s", site->settings->endpoint.url);
        g_free(server);
        return NULL;
    }
    int fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    server->activity = event_new(station->loop, fd, EV_READ | EV_PERSIST, on_activity, server);
    server->next_run = evtimer_new(station->loop, on_activity, server);
    server->deliveries = delivery_queue_new(station, true);
    pthread_mutex_init(&server->lock, NULL);
    event_add(server->activity, NULL);
    return &server->service;
}

struct input *http_listen(const struct input_site *site, GError **error) {
    return stream_serve(site, new_server, error);
}
