/* /api/reload, and replays. */
#include "admin/pages.h"

#include "relay/voice.h"

#include <microhttpd.h>

void reload_page(const struct request *request, struct reply *reply) {
    g_autoptr(GError) error = NULL;
    if (relay_reload(request->relay, &error))
        reply_json(reply, MHD_HTTP_OK, json_pack("{sb}", "reloaded", true));
    else
        reply_failure(reply, error);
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

static void reply_with_job(const struct request *request, struct reply *reply) {
    reply_json(reply, MHD_HTTP_OK, json_pack("{so}", "replay", replay_job_json(request->replay)));
}

void replay_start_page(const struct request *request, struct reply *reply) {
    const struct pipeline *pipeline = request_pipeline(request, reply);
    if (!pipeline)
        return;
    const struct spool_request selection = {.source = request_argument(request, "source"),
                                            .since = request_argument(request, "since"),
                                            .until = request_argument(request, "until"),
                                            .reason = request_argument(request, "reason"),
                                            .source_is_exact = true};
    g_autoptr(GError) error = NULL;
    if (replay_job_start(request->replay, pipeline->settings, &selection, &error))
        reply_with_job(request, reply);
    else
        reply_failure(reply, error);
}

void replay_stop_page(const struct request *request, struct reply *reply) {
    replay_job_stop(request->replay);
    reply_with_job(request, reply);
}
