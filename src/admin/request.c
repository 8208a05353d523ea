/* Reading a request's arguments, and replying. */
#include "admin/pages.h"

#include <microhttpd.h>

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

bool request_chooses(const struct request *request, const struct pipeline *pipeline) {
    const char *name = request_argument(request, "pipeline");
    return !name || strcmp(name, pipeline->settings->gate.name) == 0;
}

bool request_check_pipeline(const struct request *request, struct reply *reply) {
    const char *name = request_argument(request, "pipeline");
    g_autoptr(GError) error = NULL;
    if (name && !settings_pipeline(request->relay->settings, name, &error))
        reply_error(reply, MHD_HTTP_BAD_REQUEST, "%s", error->message);
    return !error;
}

struct pipeline *request_pipeline(const struct request *request, struct reply *reply) {
    const char *name = request_argument(request, "pipeline");
    if (!request_check_pipeline(request, reply))
        return NULL;
    if (name)
        return relay_pipeline(request->relay, name);
    if (request->relay->pipelines->len == 1)
        return request->relay->pipelines->pdata[0];
    reply_error(reply, MHD_HTTP_BAD_REQUEST, "there are several pipelines; name one");
    return NULL;
}

void reply_failure(struct reply *reply, const GError *error) {
    reply_json(reply,
               exit_status_of(error) == EXIT_WRONG_CALL ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_CONFLICT,
               json_pack("{so}", "error", json_from_text(text_of(error->message))));
}
