#include "admin/admin.h"

#include "admin/pages.h"
#include "transport/sockets.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 64,
    IDLE_SECONDS = 15,
    SHORTEST_TOKEN = 16,
    LARGEST_BODY = 80 * 1024 * 1024
};

struct door {
    struct relay *relay;
    struct MHD_Daemon *daemon;
    bool takes_commands;
    char *token_digest; /* NULL: none is needed */
};

struct admin {
    struct door network;
    struct door control;
    int directory_fd;
    char *control_path;
};

static const struct {
    const char *path;
    page *page;
    bool is_command;
} PAGES[] = {
    {"/metrics", metrics_page, false},   {"/healthz", health_page, false},
    {"/api/status", status_page, false}, {"/api/sources", sources_page, false},
    {"/api/accept", accept_page, true},  {"/api/forget", forget_page, true},
    {"/api/learn", learn_page, true},    {"/api/reload", reload_page, true},
    {"/api/replay", replay_page, true},  {"/api/attack", attack_page, false},
};

const char *request_argument(const struct request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

void reply_json(struct reply *reply, unsigned status, json_t *value) {
    reply->status = status;
    reply->type = "application/json";
    json_write(&reply->body, value);
    buffer_add_text(&reply->body, TEXT("\n"));
    json_decref(value);
}

void reply_error(struct reply *reply, unsigned status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text_of(message));
    reply_json(reply, status, json_pack("{ss}", "error", printable));
}

/* Digests are compared, so that the time it takes tells nothing about the token. */
static char *digest_of(const char *token) {
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
}

static const char *header(const struct request *request, const char *name) {
    const char *value = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static bool has_token(const struct door *door, const struct request *request) {
    const char *authorization = header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    const char scheme[] = "Bearer ";
    if (g_ascii_strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return false;
    g_autofree char *digest = digest_of(authorization + strlen(scheme));
    return strcmp(digest, door->token_digest) == 0;
}

/* A web page can make the operator's browser reach loopback through a name that the page's owner
 * controls, but not under an address or "localhost". */
static bool names_this_machine(const struct request *request) {
    g_autofree char *url = g_strconcat("http://", header(request, MHD_HTTP_HEADER_HOST), NULL);
    g_autofree char *host = NULL;
    g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL);
    return !*header(request, MHD_HTTP_HEADER_HOST) ||
           (host && (g_hostname_is_ip_address(host) || g_ascii_strcasecmp(host, "localhost") == 0));
}

static void show(page *page, const struct request *request, struct reply *reply) {
    bool locks_itself = page == reload_page;
    if (!locks_itself)
        pthread_rwlock_rdlock(&request->relay->lock);
    page(request, reply);
    if (!locks_itself)
        pthread_rwlock_unlock(&request->relay->lock);
}

static void answer(const struct door *door, const struct request *request, const char *path,
                   const char *method, struct reply *reply) {
    size_t i = 0;
    while (i < G_N_ELEMENTS(PAGES) && strcmp(PAGES[i].path, path) != 0)
        i++;
    bool is_read = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    if (i == G_N_ELEMENTS(PAGES))
        reply_error(reply, MHD_HTTP_NOT_FOUND,
                    "try /metrics, /healthz, /api/status, /api/sources or /api/attack");
    else if (door->token_digest && PAGES[i].page != health_page && !has_token(door, request))
        reply_error(reply, MHD_HTTP_UNAUTHORIZED, "send the admin token as Authorization: Bearer");
    else if (!door->token_digest && !names_this_machine(request))
        reply_error(reply, MHD_HTTP_FORBIDDEN, "ask by IP address or as localhost");
    else if (PAGES[i].is_command && !door->takes_commands)
        reply_error(reply, MHD_HTTP_FORBIDDEN, "commands go through weir ctl");
    else if (PAGES[i].is_command ? strcmp(method, "POST") != 0 : !is_read)
        reply_error(reply, MHD_HTTP_METHOD_NOT_ALLOWED, "use %s",
                    PAGES[i].is_command ? "POST" : "GET");
    else
        show(PAGES[i].page, request, reply);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **state) {
    (void)version;
    const struct door *door = context;
    struct buffer *body = *state;
    if (!body) { /* answering before the request ends would close the connection */
        *state = g_new0(struct buffer, 1);
        return MHD_YES;
    }
    if (*upload_size) {
        if (door->takes_commands)
            buffer_add(body, upload, *upload_size);
        *upload_size = 0;
        return body->size <= LARGEST_BODY ? MHD_YES : MHD_NO;
    }
    struct reply reply = {.status = MHD_HTTP_OK};
    answer(door, &(struct request){door->relay, connection, buffer_text(body)}, path, method,
           &reply);
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(
        reply.body.size, reply.body.data, g_free);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply.type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    enum MHD_Result result = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode why) {
    (void)context, (void)connection, (void)why;
    if (*state)
        buffer_free(*state);
    g_clear_pointer(state, g_free);
}

static bool open_door(struct door *door, const struct endpoint *endpoint, GError **error) {
    int fd = socket_bind(endpoint, false, error);
    if (fd < 0)
        return false;
    if (endpoint->path)
        chmod(endpoint->path, 0600);
    door->daemon =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request,
                         door, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
                         MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
                         MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_END);
    return door->daemon || fail(error, "cannot serve HTTP on %s", endpoint->url);
}

static bool read_token(const char *path, struct door *door, GError **error) {
    g_autofree char *contents = NULL;
    if (!g_file_get_contents(path, &contents, NULL, error))
        return false;
    char *token = g_strstrip(contents + (g_str_has_prefix(contents, "\xef\xbb\xbf") ? 3 : 0));
    if (strlen(token) < SHORTEST_TOKEN)
        return fail_wrong_call(error, "the admin token in %s needs at least %d characters", path,
                               SHORTEST_TOKEN);
    door->token_digest = digest_of(token);
    return true;
}

char *control_socket_path(const char *state_dir, int *directory_fd) {
    *directory_fd = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return *directory_fd < 0 ? NULL : g_strdup_printf("/proc/self/fd/%d/control", *directory_fd);
}

static bool open_doors(struct admin *admin, const struct settings *settings, GError **error) {
    const struct admin_settings *network = &settings->admin;
    admin->control_path = control_socket_path(settings->state_dir, &admin->directory_fd);
    if (!admin->control_path)
        return fail_errno(error, "cannot open %s", settings->state_dir);
    struct endpoint control = {network->endpoint.transport, "the control socket",
                               .path = admin->control_path};
    if (!open_door(&admin->control, &control, error))
        return false;
    if (!network->enabled)
        return true;
    if ((!network->token_file || read_token(network->token_file, &admin->network, error)) &&
        open_door(&admin->network, &network->endpoint, error))
        return true;
    g_prefix_error(error, "admin: ");
    return false;
}

struct admin *admin_start(struct relay *relay, GError **error) {
    struct admin *admin = g_new0(struct admin, 1);
    admin->network.relay = admin->control.relay = relay;
    admin->control.takes_commands = true;
    if (open_doors(admin, relay->settings, error))
        return admin;
    admin_stop(admin);
    return NULL;
}

void admin_stop(struct admin *admin) {
    if (admin->network.daemon)
        MHD_stop_daemon(admin->network.daemon);
    if (admin->control.daemon)
        MHD_stop_daemon(admin->control.daemon);
    if (admin->control_path) {
        unlink(admin->control_path);
        close(admin->directory_fd);
    }
    g_free(admin->control_path);
    g_free(admin->network.token_digest);
    g_free(admin);
}
