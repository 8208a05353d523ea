/* /api/reload and /api/replay. */
#include "admin/pages.h"

#include "relay/voice.h"

#include <microhttpd.h>

void reload_page(const struct request *request, struct reply *reply) {
    g_autoptr(GError) error = NULL;
    if (relay_reload(request->relay, &error))
        reply_json(reply, MHD_HTTP_OK, json_pack("{sb}", "reloaded", true));
    else
        reply_json(reply,
                   exit_status_of(error) == EXIT_WRONG_CALL ? MHD_HTTP_BAD_REQUEST
                                                            : MHD_HTTP_CONFLICT,
                   json_pack("{so}", "error", json_from_text(text_of(error->message))));
}

/* The body is records as the spool stores them. */
void replay_page(const struct request *request, struct reply *reply) {
    const char *name = request_argument(request, "pipeline");
    struct pipeline *pipeline = name ? relay_pipeline(request->relay, name) : NULL;
    if (pipeline)
        reply_json(reply, MHD_HTTP_OK,
                   json_pack("{sb}", "sent", pipeline_replay(pipeline, request->body)));
    else
        reply_error(reply, MHD_HTTP_NOT_FOUND, "the running relay has no such pipeline; reload it");
}
