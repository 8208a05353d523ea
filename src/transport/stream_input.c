/* Accepts connections and deals them out to the workers in turn. */
#include "transport/streams.h"

#include "base/clock.h"
#include "transport/reader.h"
#include "transport/sockets.h"

#include <errno.h>
#include <event2/event.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

enum { ACCEPTS_AT_ONCE = 64, QUIET_MS = 50 };

static const weir_time LONGEST_DRAIN = 3 * WEIR_SECOND;

struct listener {
    struct input input;
    const struct input_site *site;
    int fd; /* -1 for an adopted stream */
    struct event *acceptable;
    struct event *resume;
    size_t next_station;
    pthread_mutex_t lock; /* guards `connections` */
    GQueue connections;
};

struct connection {
    struct reader reader;
    struct listener *listener;
    struct event *readable;
    struct event *resume;
    GList link;
};

static void end_connection(struct connection *connection) {
    struct listener *listener = connection->listener;
    reader_finish(&connection->reader);
    pthread_mutex_lock(&listener->lock);
    g_queue_unlink(&listener->connections, &connection->link);
    pthread_mutex_unlock(&listener->lock);
    event_free(connection->readable);
    event_free(connection->resume);
    reader_destroy(&connection->reader);
    g_free(connection);
}

static void on_resume(int fd, short what, void *paused) {
    (void)fd, (void)what;
    event_add(paused, NULL);
}

static void on_readable(int fd, short what, void *data) {
    (void)fd, (void)what;
    struct connection *connection = data;
    const struct listener *listener = connection->listener;
    enum read_result result = reader_step(&connection->reader);
    if (result == READ_PAUSE) {
        event_del(connection->readable);
        event_add(connection->resume, READ_PAUSE_TIME);
    } else if (result == READ_END) {
        end_connection(connection);
        if (listener->fd < 0)
            listener->site->on_end(listener->site->context);
    }
}

static void add_connection(struct listener *listener, int fd, struct sender sender) {
    const struct input_site *site = listener->site;
    const struct station *station = &site->stations[listener->next_station++ % site->station_count];
    struct connection *connection = g_new0(struct connection, 1);
    reader_init(&connection->reader, fd, sender, site->settings, station);
    connection->listener = listener;
    connection->link.data = connection;
    connection->readable =
        event_new(station->loop, fd, EV_READ | EV_PERSIST, on_readable, connection);
    connection->resume = evtimer_new(station->loop, on_resume, connection->readable);
    pthread_mutex_lock(&listener->lock);
    g_queue_push_tail_link(&listener->connections, &connection->link);
    pthread_mutex_unlock(&listener->lock);
    event_add(connection->readable, NULL);
}

static bool accept_one(struct listener *listener) {
    struct sockaddr_storage peer = {0};
    int fd = accept4(listener->fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer},
                     SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return false;
    struct address address = address_from_socket((struct sockaddr *)&peer);
    add_connection(listener, fd,
                   address_is_set(&address) ? sender_at(address) : sender_named("local"));
    return true;
}

static void on_acceptable(int fd, short what, void *data) {
    (void)fd, (void)what;
    struct listener *listener = data;
    for (size_t i = 0; i < ACCEPTS_AT_ONCE; i++) {
        if (accept_one(listener))
            continue;
        if (errno == EAGAIN || errno == ECONNABORTED)
            return;
        /* Out of descriptors, most likely: the socket stays readable, so do not spin on it. */
        g_autoptr(GError) error = NULL;
        fail_errno(&error, "cannot accept a connection");
        log_failure(listener->site->log, "accept_failed", listener->site->settings->endpoint.url,
                    error);
        event_del(listener->acceptable);
        event_add(listener->resume, &(struct timeval){.tv_usec = 250000});
        return;
    }
}

/* One read from each connection that has something within QUIET_MS; false if none has. */
static bool drain_round(struct listener *listener) {
    size_t count = listener->connections.length;
    g_autofree struct pollfd *polls = g_new(struct pollfd, count);
    GList *link = listener->connections.head;
    for (size_t i = 0; i < count; i++, link = link->next)
        polls[i] = (struct pollfd){((struct connection *)link->data)->reader.fd, POLLIN, 0};
    if (!count || poll(polls, count, QUIET_MS) <= 0)
        return false;
    link = listener->connections.head;
    for (size_t i = 0; i < count; i++) {
        struct connection *connection = link->data;
        link = link->next;
        if (polls[i].revents && reader_force_step(&connection->reader) == READ_END)
            end_connection(connection);
    }
    return true;
}

static void close_listener(struct input *input) {
    struct listener *listener = (struct listener *)input;
    if (listener->fd >= 0) {
        for (size_t i = 0; i < SOMAXCONN && accept_one(listener);)
            i++;
        event_free(listener->resume);
        event_free(listener->acceptable);
        close(listener->fd);
        socket_unlink(&listener->site->settings->endpoint);
    }
    weir_time deadline = clock_monotonic() + LONGEST_DRAIN;
    while (drain_round(listener) && clock_monotonic() < deadline)
        continue;
    while (listener->connections.head)
        end_connection(listener->connections.head->data);
    g_free(listener);
}

static struct listener *new_listener(const struct input_site *site, int fd) {
    struct listener *listener = g_new0(struct listener, 1);
    *listener = (struct listener){.input.close = close_listener, .site = site, .fd = fd};
    pthread_mutex_init(&listener->lock, NULL);
    return listener;
}

struct input *stream_listen(const struct input_site *site, GError **error) {
    int fd = socket_bind(&site->settings->endpoint, false, error);
    if (fd < 0)
        return NULL;
    struct listener *listener = new_listener(site, fd);
    struct event_base *loop = site->stations->loop;
    listener->acceptable = event_new(loop, fd, EV_READ | EV_PERSIST, on_acceptable, listener);
    listener->resume = evtimer_new(loop, on_resume, listener->acceptable);
    event_add(listener->acceptable, NULL);
    return &listener->input;
}

struct input *stream_adopt(const struct input_site *site, int fd, struct sender sender) {
    struct listener *listener = new_listener(site, -1);
    add_connection(listener, fd, sender);
    return &listener->input;
}
