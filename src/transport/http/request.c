#include "transport/http/server.h"

#include "transport/http/compression.h"
#include "transport/refusals.h"

enum { LARGEST_SPARE = 1024 * 1024 };

#define HEC_PATH "/services/collector"

/* Longer than clients keep an idle connection, so that none sends into one that is closing. */
static const weir_time LONGEST_IDLE = 300 * WEIR_SECOND;

enum resource { RESOURCE_NONE, RESOURCE_WEBHOOK, HEC_EVENT, HEC_RAW, HEC_HEALTH, HEC_ACK };

static enum resource resource_at(const struct http_input_settings *settings, struct text path) {
    static const struct {
        const char *path;
        enum resource resource;
    } hec[] = {{"", HEC_EVENT},
               {"/event", HEC_EVENT},
               {"/event/1.0", HEC_EVENT},
               {"/raw", HEC_RAW},
               {"/raw/1.0", HEC_RAW},
               {"/health", HEC_HEALTH},
               {"/health/1.0", HEC_HEALTH},
               {"/ack", HEC_ACK}};
    path.size -= path.size && path.data[path.size - 1] == '/';
    for (size_t i = 0; i < G_N_ELEMENTS(hec) && text_starts(path, TEXT(HEC_PATH)); i++)
        if (text_equal(text_after(path, strlen(HEC_PATH)), text_of(hec[i].path)))
            return hec[i].resource;
    return text_equal(path, text_of(settings->webhook_path)) ? RESOURCE_WEBHOOK : RESOURCE_NONE;
}

static const char *header(const struct client *client, const char *name) {
    return MHD_lookup_connection_value(client->connection, MHD_HEADER_KIND, name);
}

static uint64_t declared_size(const struct client *client) {
    const char *length = header(client, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? g_ascii_strtoull(length, NULL, 10) : 0;
}

/* HEC also takes its token as the password of any user. */
static char *token_in(const struct client *client, struct text authorization) {
    struct text scheme = text_split(&authorization, ' ');
    if (text_equal_caseless(scheme, TEXT("Bearer")) || text_equal_caseless(scheme, TEXT("Splunk")))
        return g_strstrip(g_strdup(authorization.data));
    char *password = NULL;
    MHD_free(MHD_basic_auth_get_username_password(client->connection, &password));
    char *token = g_strdup(password);
    MHD_free(password);
    return token;
}

static enum outcome check_token(struct client *client) {
    const struct http_input_settings *settings = server_settings(client->server);
    const char *authorization = header(client, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!settings->tokens)
        return OUTCOME_SUCCESS;
    g_autofree char *token = authorization ? token_in(client, text_of(authorization)) : NULL;
    const char *name = token ? http_token_name(settings, token) : NULL;
    if (!name) {
        client->server->counts->refused++;
        log_refusal(client->server->site, &client->sender, "it sent none of the input's tokens");
        return token           ? OUTCOME_UNKNOWN_TOKEN
               : authorization ? OUTCOME_BAD_AUTHORIZATION
                               : OUTCOME_NO_TOKEN;
    }
    if (settings->token_names_sender) {
        client->request.haul.sender = sender_named(name);
        client->request.haul.sender.address = client->sender.address;
    }
    return OUTCOME_SUCCESS;
}

static void read_hec_defaults(struct client *client) {
    static const char *const keys[] = {"host", "source", "sourcetype", "index", "time"};
    struct buffer *defaults = &client->request.haul.defaults;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value =
            MHD_lookup_connection_value(client->connection, MHD_GET_ARGUMENT_KIND, keys[i]);
        if (!value || !*value)
            continue;
        buffer_add(defaults, defaults->size ? "," : "{", 1);
        json_write_string(defaults, text_of(keys[i]));
        JSON_WRITE_RAW(defaults, ":");
        json_write_string(defaults, text_first(text_of(value), WEIR_NAME_MAX));
    }
    if (defaults->size)
        JSON_WRITE_RAW(defaults, "}");
}

static enum body_form form_of(const struct client *client, enum resource resource) {
    const char *type = header(client, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (resource != RESOURCE_WEBHOOK)
        return resource == HEC_EVENT ? BODY_HEC : BODY_LINES;
    bool says_json = type && g_ascii_strncasecmp(type, "application/json", 16) == 0;
    return says_json || server_wants_json(client->server) ? BODY_JSON : BODY_LINES;
}

static enum outcome prepare_for_body(struct client *client, enum resource resource) {
    struct request *request = &client->request;
    enum outcome outcome = check_token(client);
    if (outcome || resource == HEC_ACK)
        return outcome ? outcome : OUTCOME_NO_ACKS;
    if (declared_size(client) > server_settings(client->server)->max_body_size)
        return OUTCOME_BODY_TOO_LARGE;
    enum encoding encoding = encoding_named(header(client, MHD_HTTP_HEADER_CONTENT_ENCODING));
    if (encoding == ENCODING_UNKNOWN)
        return OUTCOME_UNKNOWN_ENCODING;
    request->is_compressed = encoding == ENCODING_COMPRESSED;
    request->stage = STAGE_BODY;
    request->form = form_of(client, resource);
    request->haul.body = client->server->spare_body;
    client->server->spare_body = (struct buffer){0};
    buffer_reserve(&request->haul.body, 0);
    if (resource != RESOURCE_WEBHOOK)
        read_hec_defaults(client);
    return OUTCOME_SUCCESS;
}

static enum outcome route(struct client *client, const char *method, const char *path) {
    struct intake *intake = client->server->station->intake;
    enum resource resource = resource_at(server_settings(client->server), text_of(path));
    if (resource == RESOURCE_NONE)
        return OUTCOME_NOT_FOUND;
    if (resource == HEC_HEALTH)
        return intake->can_secure(intake) ? OUTCOME_HEALTHY : OUTCOME_UNHEALTHY;
    if (strcmp(method, "OPTIONS") == 0) /* how some HEC clients check an address */
        return OUTCOME_SUCCESS;
    if (strcmp(method, "POST") != 0 && strcmp(method, "PUT") != 0)
        return OUTCOME_WRONG_METHOD;
    return prepare_for_body(client, resource);
}

/* A reload may have changed `allow` since the connection was accepted. */
static bool identify_sender(struct client *client) {
    const struct input_site *site = client->server->site;
    g_autoptr(GError) error = NULL;
    if (input_allows(site->settings, &client->sender.address) &&
        (!client->credentials ||
         credentials_name_sender(client->credentials, client->session, &client->sender, &error))) {
        client->request.haul.sender = client->sender;
        return true;
    }
    client->server->counts->refused++;
    log_refusal(site, &client->sender, error ? error->message : NOT_ALLOWED);
    return false;
}

static enum MHD_Result take_headers(struct client *client, const char *method, const char *path) {
    struct request *request = &client->request;
    if (!identify_sender(client))
        return MHD_NO;
    request->stage = STAGE_DECIDED;
    request->reply.outcome = route(client, method, path);
    /* An answer at this point closes the connection, so it is only for sparing a body. */
    client->has_unread_body =
        request->stage == STAGE_DECIDED &&
        (declared_size(client) || header(client, MHD_HTTP_HEADER_TRANSFER_ENCODING));
    return client->has_unread_body ? client_answer(client) : MHD_YES;
}

static void recount(struct client *client) {
    struct request *request = &client->request;
    size_t held = request->compressed.size + request->haul.body.size + request->haul.pieces.size;
    client->server->held += held - request->held;
    request->held = held;
}

/* Past the worker's share of memory, the largest unfinished body gives way, so that a client that
 * stalls cannot keep the others out. Returns false if that is this one's. */
static bool make_room(struct client *client) {
    struct http_server *server = client->server;
    size_t share = server->site->settings->max_unfinished_size / server->site->station_count;
    recount(client);
    while (server->held > MAX(share, client->request.held)) {
        struct client *largest = client;
        for (GList *link = server->clients.head; link; link = link->next) {
            struct client *other = link->data;
            if (other->request.stage == STAGE_BODY && other->request.held > largest->request.held)
                largest = other;
        }
        if (largest == client)
            return false;
        client_cut_off(largest, OUTCOME_BUSY);
    }
    return true;
}

static enum MHD_Result take_part(struct client *client, struct text bytes) {
    struct request *request = &client->request;
    struct buffer *body = request->is_compressed ? &request->compressed : &request->haul.body;
    buffer_add_text(body, bytes);
    bool is_too_large = body->size > server_settings(client->server)->max_body_size;
    if (!is_too_large && make_room(client))
        return MHD_YES;
    client_interrupt(client, is_too_large ? OUTCOME_BODY_TOO_LARGE : OUTCOME_BUSY);
    return MHD_NO;
}

/* What is refused is freed at once: a client need not read its reply, and so end its request. */
static enum outcome inflate_into_haul(struct client *client) {
    struct request *request = &client->request;
    enum outcome outcome =
        body_inflate(buffer_text(&request->compressed),
                     server_settings(client->server)->max_inflated_size, &request->haul.body);
    buffer_free(&request->compressed);
    if (!outcome && !make_room(client))
        outcome = OUTCOME_BUSY;
    if (outcome)
        buffer_free(&request->haul.body);
    return outcome;
}

static enum MHD_Result take_whole_body(struct client *client) {
    struct request *request = &client->request;
    struct haul *haul = &request->haul;
    enum outcome outcome = request->is_compressed ? inflate_into_haul(client) : OUTCOME_SUCCESS;
    if (!outcome)
        outcome = body_split(buffer_text(&haul->body), request->form, &haul->pieces);
    if (!outcome && !haul_count(haul) && request->reply.is_hec)
        outcome = OUTCOME_NO_DATA;
    request->reply.outcome = outcome;
    request->reply.events = haul_count(haul);
    recount(client);
    event_del(client->deadline);
    return !haul_count(haul) || handover_begin(client) ? client_answer(client) : MHD_YES;
}

void request_begin(struct client *client, const char *target) {
    request_end(client);
    client->request.stage = STAGE_HEADERS;
    client->request.reply.is_hec = target && g_str_has_prefix(target, HEC_PATH);
    client_set_deadline(client, server_settings(client->server)->request_timeout);
}

enum MHD_Result request_continue(struct client *client, const char *method, const char *path,
                                 struct text bytes) {
    switch (client->request.stage) {
    case STAGE_HEADERS:
        return take_headers(client, method, path);
    case STAGE_BODY:
        return bytes.size ? take_part(client, bytes) : take_whole_body(client);
    case STAGE_DECIDED:
        return client_answer(client);
    default: /* it was interrupted */
        return MHD_NO;
    }
}

void request_end(struct client *client) {
    struct http_server *server = client->server;
    struct request *request = &client->request;
    if (request->stage == STAGE_NONE)
        return;
    struct buffer *body = &request->haul.body;
    /* Fresh pages are far dearer to write into than warm ones. */
    if (!server->spare_body.data && body->capacity <= LARGEST_SPARE) {
        server->spare_body = (struct buffer){body->data, 0, body->capacity};
        *body = (struct buffer){0};
    }
    server->held -= request->held;
    buffer_free(&request->compressed);
    haul_free(&request->haul);
    *request = (struct request){0};
    client_set_deadline(client, LONGEST_IDLE);
}
