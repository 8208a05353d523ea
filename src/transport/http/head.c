#include "transport/http/server.h"

#include "transport/http/compression.h"
#include "transport/otlp/otlp.h"
#include "transport/refusals.h"

/* The first that claims a request gets it. */
static const struct api *const APIS[] = {&HEC_API, &OTLP_API, &BULK_API, &WEBHOOK_API};

static const char *header(const struct client *client, const char *name) {
    return MHD_lookup_connection_value(client->connection, MHD_HEADER_KIND, name);
}

static uint64_t declared_size(const struct client *client) {
    const char *length = header(client, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? g_ascii_strtoull(length, NULL, 10) : 0;
}

static const char *header_in(const struct request_head *head, const char *name) {
    return header(head->context, name);
}

static const char *parameter(const struct request_head *head, const char *name) {
    const struct client *client = head->context;
    return MHD_lookup_connection_value(client->connection, MHD_GET_ARGUMENT_KIND, name);
}

static bool is_healthy(const struct request_head *head) {
    struct intake *intake = ((const struct client *)head->context)->server->station->intake;
    return intake->can_secure(intake);
}

static struct text content_type_of(const struct client *client) {
    const char *type = header(client, MHD_HTTP_HEADER_CONTENT_TYPE);
    return type ? (struct text){type, strcspn(type, "; \t")} : TEXT("");
}

static enum outcome check_token(struct client *client) {
    enum outcome outcome = http_check_token(server_settings(client->server),
                                            header(client, MHD_HTTP_HEADER_AUTHORIZATION),
                                            &client->request.haul.sender);
    if (outcome)
        client_note_refusal(client, NO_KNOWN_TOKEN);
    return outcome;
}

static enum outcome prepare_for_body(struct client *client) {
    struct request *request = &client->request;
    if (declared_size(client) > server_settings(client->server)->max_body_size)
        return OUTCOME_BODY_TOO_LARGE;
    enum encoding encoding = encoding_named(header(client, MHD_HTTP_HEADER_CONTENT_ENCODING));
    if (encoding == ENCODING_UNKNOWN)
        return OUTCOME_UNKNOWN_ENCODING;
    request->is_compressed = encoding == ENCODING_COMPRESSED;
    request->stage = STAGE_BODY;
    request->haul.body = server_take_spare(client->server);
    buffer_reserve(&request->haul.body, 0);
    return OUTCOME_SUCCESS;
}

static enum outcome route(struct client *client, const char *method, const char *path) {
    const struct http_input_settings *settings = server_settings(client->server);
    const struct input_settings *input = client->server->site->settings;
    struct request *request = &client->request;
    struct request_head head = {text_of(method),
                                text_of(path),
                                content_type_of(client),
                                text_of(settings->webhook_path),
                                settings->elasticsearch_version,
                                is_healthy,
                                header_in,
                                parameter,
                                client};
    head.path.size -= g_str_has_suffix(path, "/");
    const struct api *const *api = APIS;
    while (!(*api)->claims(&head))
        api++;
    request->api = *api;
    request->is_at_otlp_path = otlp_is_path_for_logs(head.path);
    request->haul =
        (struct haul){client->sender, !input->has_syslog_priority, input->max_event_size,
                      settings->max_inflated_size, .state = g_malloc0((*api)->state_size)};
    struct plan plan = (*api)->plan(&head, &request->haul);
    enum outcome refusal = plan.needs_token ? check_token(client) : OUTCOME_SUCCESS;
    if (refusal)
        return refusal;
    return plan.wants_body ? prepare_for_body(client) : plan.outcome;
}

/* A reload may have changed `allow` since the connection was accepted. */
static bool identify_sender(struct client *client) {
    g_autoptr(GError) error = NULL;
    if (input_allows(client->server->site->settings, &client->sender.address) &&
        (!client->credentials ||
         credentials_name_sender(client->credentials, client->session, &client->sender, &error)))
        return true;
    client_note_refusal(client, error ? error->message : NOT_ALLOWED);
    return false;
}

enum MHD_Result head_take(struct client *client, const char *method, const char *path) {
    struct request *request = &client->request;
    if (!identify_sender(client))
        return MHD_NO;
    request->stage = STAGE_DECIDED;
    request->outcome = route(client, method, path);
    /* An answer at this point closes the connection, so it is only for sparing a body. */
    client->has_unread_body =
        request->stage == STAGE_DECIDED &&
        (declared_size(client) || header(client, MHD_HTTP_HEADER_TRANSFER_ENCODING));
    return client->has_unread_body ? client_answer(client) : MHD_YES;
}
