#include "transport/http/server.h"

enum { SLICES_IN_TURN = 8 };

/* What an output has not taken by then is put on disk, so that the client need not wait. */
static const weir_time PATIENCE = 50 * MILLISECOND;
static const weir_time PAUSE = 2 * MILLISECOND;
/* How long a request may make no progress: as a rule, and while nothing could be promised. */
static const weir_time LONGEST_STALL = 10 * WEIR_SECOND;
static const weir_time LONGEST_OUTAGE = 250 * MILLISECOND;

enum step { STEP_DONE, STEP_MORE, STEP_WAIT, STEP_FAILED };

static enum step wait_or_fail(const struct client *client) {
    struct intake *intake = client->server->station->intake;
    weir_time waited = clock_monotonic() - client->request.last_progress;
    return waited >= LONGEST_STALL || (waited >= LONGEST_OUTAGE && !intake->can_secure(intake))
               ? STEP_FAILED
               : STEP_WAIT;
}

static enum step deliver(struct client *client) {
    struct http_server *server = client->server;
    struct intake *intake = server->station->intake;
    struct request *request = &client->request;
    struct haul *haul = &request->haul;
    /* A request that is refused should leave nothing behind, since its client will repeat it. */
    if (!haul->unwrapped && !intake->can_secure(intake))
        return wait_or_fail(client);
    for (size_t i = 0; i < SLICES_IN_TURN; i++) {
        if (!intake->is_ready(intake))
            return wait_or_fail(client);
        if (!haul->unwrapped)
            request->receipt.begun = clock_monotonic();
        haul_unwrap(haul, server_wants_json(server), server->site->settings->max_event_size,
                    server->slice);
        bool may_go_on = !server->slice->count || intake->deliver(intake, server->slice->messages,
                                                                  server->slice->count, true);
        request->last_progress = request->receipt.ended = clock_monotonic();
        slice_release(server->slice);
        if (haul->unwrapped == haul_count(haul))
            return STEP_DONE;
        if (!may_go_on)
            return STEP_WAIT;
    }
    return STEP_MORE;
}

static enum step secure(const struct client *client) {
    struct intake *intake = client->server->station->intake;
    enum custody custody =
        intake->secure(intake, client->request.receipt, client->server->is_closing ? 0 : PATIENCE);
    if (custody == CUSTODY_SAFE || custody == CUSTODY_LOST)
        return custody == CUSTODY_SAFE ? STEP_DONE : STEP_FAILED;
    return wait_or_fail(client);
}

static void decide(struct client *client, enum step step) {
    client->request.stage = STAGE_DECIDED;
    if (step == STEP_FAILED)
        client->request.reply.outcome = OUTCOME_BUSY;
}

static void resume(struct client *client, enum step step) {
    decide(client, step);
    MHD_resume_connection(client->connection);
    server_run_soon(client->server);
}

static void plan_check(struct http_server *server, enum step delivery) {
    const struct client *first = g_queue_peek_head(&server->to_secure);
    weir_time wait = first ? receipt_check_interval(first->request.receipt) : INT64_MAX;
    if (server->to_deliver.length)
        wait = MIN(wait, delivery == STEP_WAIT ? PAUSE : 0);
    struct timeval left = as_timeval(wait);
    if (wait < INT64_MAX)
        event_add(server->next_check, &left);
}

bool handover_begin(struct client *client) {
    struct http_server *server = client->server;
    client->request.stage = STAGE_HANDOVER;
    client->request.last_progress = clock_monotonic();
    enum step step = server->to_deliver.length ? STEP_WAIT : deliver(client);
    GQueue *line = step == STEP_DONE ? &server->to_secure : &server->to_deliver;
    if (step == STEP_DONE)
        step = secure(client);
    if (step == STEP_DONE || step == STEP_FAILED) {
        decide(client, step);
        return true;
    }
    MHD_suspend_connection(client->connection);
    g_queue_push_tail(line, client);
    if (line->length == 1)
        plan_check(server, step);
    return false;
}

void handover_advance(struct http_server *server) {
    enum step delivery = STEP_MORE;
    if (server->to_deliver.length) {
        struct client *client = g_queue_pop_head(&server->to_deliver);
        delivery = deliver(client);
        if (delivery == STEP_FAILED)
            resume(client, delivery);
        else if (delivery == STEP_WAIT)
            g_queue_push_head(&server->to_deliver, client);
        else
            g_queue_push_tail(delivery == STEP_DONE ? &server->to_secure : &server->to_deliver,
                              client);
    }
    for (enum step step;
         server->to_secure.length && (step = secure(server->to_secure.head->data)) != STEP_WAIT;)
        resume(g_queue_pop_head(&server->to_secure), step);
    plan_check(server, delivery);
}

void handover_give_up(struct http_server *server) {
    while (server->to_deliver.length)
        resume(g_queue_pop_head(&server->to_deliver), STEP_FAILED);
    while (server->to_secure.length)
        resume(g_queue_pop_head(&server->to_secure), STEP_FAILED);
}
