/* The API's pages that find sources and change what is known of them. */
#include "admin/pages.h"

#include "base/units.h"
#include "gate/search.h"

#include <microhttpd.h>

enum { USUAL_LIMIT = 50, MOST_LISTED = 100000 };

/* A search of a million sources must not keep a core busy. This goes by CPU time, since a relay
 * that stood still for a while did no more work. */
enum { REST_PER_SEARCH_TIME = 50 };

/* A crowd has no one rate to accept. */
static const weir_time CROWD_LEARNING = 600 * WEIR_SECOND;

static bool read_order(const struct request *request, struct reply *reply,
                       enum source_order *order) {
    const char *name = request_argument(request, "sort");
    for (*order = 0; SOURCE_ORDER_NAMES[*order]; ++*order)
        if (!name || strcmp(name, SOURCE_ORDER_NAMES[*order]) == 0)
            return true;
    g_autofree char *fix = config_suggest(name, SOURCE_ORDER_NAMES);
    reply_error(reply, MHD_HTTP_BAD_REQUEST, "cannot sort by '%s'; %s", name, fix);
    return false;
}

/* What is typed into a search box is part of a name, unless it is a pattern or a network. */
static struct source_query read_query(const struct request *request, struct selector *selector) {
    const char *source = request_argument(request, "source");
    const char *search = request_argument(request, "search");
    *selector = selector_from(source ? source : search ? search : "");
    if (!source && search &&
        (strpbrk(search, "*?") || (selector->is_network && strchr(search, '/'))))
        return (struct source_query){.selector = selector};
    return (struct source_query){source ? selector : NULL, search && *search ? search : NULL,
                                 !source && selector->is_network ? &selector->network.base : NULL};
}

void sources_page(const struct request *request, struct reply *reply) {
    const char *limit_text = request_argument(request, "limit");
    guint64 limit = USUAL_LIMIT;
    if (limit_text && !g_ascii_string_to_unsigned(limit_text, 10, 1, MOST_LISTED, &limit, NULL)) {
        reply_error(reply, MHD_HTTP_BAD_REQUEST, "give a limit from 1 to %d", MOST_LISTED);
        return;
    }
    enum source_order order;
    g_autoptr(GPtrArray) chosen = request_pipelines(request, reply);
    if (!chosen || !read_order(request, reply, &order))
        return;
    struct selector selector;
    struct source_query query = read_query(request, &selector);
    weir_time began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct ranking *ranking = ranking_new(order, limit);
    for (size_t i = 0; i < chosen->len; i++) {
        const struct pipeline *pipeline = chosen->pdata[i];
        ranking_add(ranking, pipeline->gate, &pipeline->settings->gate, &query);
    }
    json_t *found = ranking_finish(ranking);
    json_object_set_new(found, "ask_again_in",
                        json_from_rate(REST_PER_SEARCH_TIME *
                                       in_seconds(clock_read(CLOCK_THREAD_CPUTIME_ID) - began)));
    reply_json(reply, MHD_HTTP_OK, found);
}

struct command {
    bool (*apply)(struct weir *engine, const char *source);
    json_t *names;
    size_t count;
    struct pipeline *pipeline;
    json_t *caveat; /* the first that applies to any of them */
};

static void apply_to(struct command *command, const char *name) {
    struct pipeline *pipeline = command->pipeline;
    struct weir_source source;
    struct weir *engine = gate_lock_settled(pipeline->gate);
    bool applied = command->apply(engine, name);
    bool remains = weir_find_source(engine, name, &source);
    gate_unlock(pipeline->gate);
    if (remains && !json_string_length(command->caveat)) {
        json_decref(command->caveat);
        command->caveat = limits_that_stay(&pipeline->settings->gate, source.policy);
    }
    pipeline->unsaved = true;
    if (applied && command->count++ < USUAL_LIMIT)
        json_array_append_new(command->names, json_from_text(text_of(name)));
}

static void apply_to_match(const struct weir_source *source, void *command) {
    apply_to(command, source->name);
}

static void apply_everywhere(const GPtrArray *pipelines, struct command *command,
                             const char *source, bool as_pattern) {
    struct selector selector = selector_from(source);
    for (size_t i = 0; i < pipelines->len; i++) {
        command->pipeline = pipelines->pdata[i];
        if (as_pattern)
            sources_visit(command->pipeline->gate, &(struct source_query){.selector = &selector},
                          apply_to_match, command);
        else
            apply_to(command, source);
    }
}

static void run_command(const struct request *request, struct reply *reply, const char *event,
                        bool (*apply)(struct weir *engine, const char *source)) {
    const char *source = request_argument(request, "source");
    if (!source)
        reply_error(reply, MHD_HTTP_BAD_REQUEST, "name a source");
    g_autoptr(GPtrArray) chosen = source ? request_pipelines(request, reply) : NULL;
    if (!chosen)
        return;
    g_autoptr(json_t) names = json_array();
    struct command command = {apply, .names = names};
    /* An exact name is not a pattern: a source that calls itself * must not stand for all. */
    apply_everywhere(chosen, &command, source, false);
    if (!command.count && g_strcmp0(request_argument(request, "exact"), "1") != 0)
        apply_everywhere(chosen, &command, source, true);
    if (!command.count) {
        reply_error(reply, MHD_HTTP_NOT_FOUND, "no source matches '%s'; see weir ctl sources",
                    source);
        return;
    }
    json_t *result = json_pack("{sI sO}", "matched", (json_int_t)command.count, "sources", names);
    log_command(request->relay->log, event, json_deep_copy(result));
    json_object_set_new(result, "caveat", command.caveat);
    reply_json(reply, MHD_HTTP_OK, result);
}

void forget_page(const struct request *request, struct reply *reply) {
    run_command(request, reply, "sources_forgotten", weir_forget);
}

static void learn_for(weir_time duration, const struct request *request, struct reply *reply) {
    g_autoptr(GPtrArray) chosen = request_pipelines(request, reply);
    if (!chosen)
        return;
    for (size_t i = 0; i < chosen->len; i++) {
        struct pipeline *pipeline = chosen->pdata[i];
        weir_learn(gate_lock(pipeline->gate), clock_monotonic(), duration);
        gate_unlock(pipeline->gate);
    }
    json_t *result = json_pack("{sb so}", "learning", duration > 0, "until",
                               json_from_time(clock_now().wall + duration));
    log_command(request->relay->log, "learning", json_incref(result));
    reply_json(reply, MHD_HTTP_OK, result);
}

void learn_page(const struct request *request, struct reply *reply) {
    const char *text = request_argument(request, "duration");
    weir_time duration;
    if (text && duration_parse(text, &duration))
        learn_for(duration, request, reply);
    else
        reply_error(reply, MHD_HTTP_BAD_REQUEST,
                    "give a duration such as 10m, or 0 to stop learning");
}

void accept_page(const struct request *request, struct reply *reply) {
    if (g_strcmp0(request_argument(request, "all"), "1") != 0)
        run_command(request, reply, "sources_accepted", weir_accept);
    else if (request_pipeline(request, reply))
        learn_for(CROWD_LEARNING, request, reply);
}
