/* The API's pages that find sources and change what is known of them. */
#include "admin/pages.h"

#include "base/units.h"

#include <microhttpd.h>

enum { AT_ONCE = 256, USUAL_LIMIT = 50, MOST_LISTED = 100000 };

typedef void source_visitor(struct pipeline *pipeline, const struct weir_source *source,
                            void *context);

static bool is_chosen(const struct request *request, const struct pipeline *pipeline) {
    const char *name = request_argument(request, "pipeline");
    return !name || strcmp(name, pipeline->settings->gate.name) == 0;
}

static bool check_pipeline(const struct request *request, struct reply *reply) {
    const char *name = request_argument(request, "pipeline");
    g_autoptr(GError) error = NULL;
    if (name && !settings_pipeline(request->relay->settings, name, &error))
        reply_error(reply, MHD_HTTP_BAD_REQUEST, "%s", error->message);
    return !error;
}

/* Locks the gate only while it copies a few sources. */
static void visit_pipeline(struct pipeline *pipeline, const struct selector *selector,
                           source_visitor *visit, void *context) {
    g_autofree struct weir_source *sources = g_new(struct weir_source, AT_ONCE);
    for (size_t cursor = 0, count = 1; count;) {
        count = weir_list_sources(gate_lock(pipeline->gate), &cursor, sources, AT_ONCE);
        gate_unlock(pipeline->gate);
        for (size_t i = 0; i < count; i++) {
            struct identity identity;
            if (selector)
                identity_init(&identity, text_of(sources[i].name), TEXT(""), NULL);
            if (!selector || selector_matches(selector, &identity))
                visit(pipeline, &sources[i], context);
        }
    }
}

static void visit_sources(const struct request *request, source_visitor *visit, void *context) {
    const char *pattern = request_argument(request, "source");
    struct selector selector = selector_from(pattern ? pattern : "");
    for (size_t i = 0; i < request->relay->pipelines->len; i++)
        if (is_chosen(request, request->relay->pipelines->pdata[i]))
            visit_pipeline(request->relay->pipelines->pdata[i], pattern ? &selector : NULL, visit,
                           context);
}

struct listed {
    const struct pipeline *pipeline;
    struct weir_source source;
};

struct listing {
    GArray *busiest;
    size_t limit;
    size_t matched;
    double least_rate; /* to get into a list that is full */
};

static int by_rate_descending(const void *left, const void *right) {
    double a = ((const struct listed *)left)->source.rate;
    double b = ((const struct listed *)right)->source.rate;
    return (a < b) - (a > b);
}

static void trim(struct listing *listing) {
    g_array_sort(listing->busiest, by_rate_descending);
    if (listing->busiest->len < listing->limit)
        return;
    g_array_set_size(listing->busiest, listing->limit);
    listing->least_rate =
        g_array_index(listing->busiest, struct listed, listing->limit - 1).source.rate;
}

static void list_source(struct pipeline *pipeline, const struct weir_source *source,
                        void *context) {
    struct listing *listing = context;
    listing->matched++;
    if (source->rate <= listing->least_rate)
        return;
    struct listed listed = {pipeline, *source};
    g_array_append_val(listing->busiest, listed);
    if (listing->busiest->len >= 2 * listing->limit)
        trim(listing);
}

void sources_page(const struct request *request, struct reply *reply) {
    const char *limit_text = request_argument(request, "limit");
    guint64 limit = USUAL_LIMIT;
    if (limit_text && !g_ascii_string_to_unsigned(limit_text, 10, 1, MOST_LISTED, &limit, NULL)) {
        reply_error(reply, MHD_HTTP_BAD_REQUEST, "give a limit from 1 to %d", MOST_LISTED);
        return;
    }
    if (!check_pipeline(request, reply))
        return;
    g_autoptr(GArray) busiest = g_array_new(FALSE, FALSE, sizeof(struct listed));
    struct listing listing = {busiest, limit, .least_rate = -1};
    visit_sources(request, list_source, &listing);
    trim(&listing);
    json_t *sources = json_array();
    for (size_t i = 0; i < busiest->len; i++) {
        const struct listed *listed = &g_array_index(busiest, struct listed, i);
        json_array_append_new(sources, source_json(listed->pipeline, &listed->source));
    }
    reply_json(reply, MHD_HTTP_OK,
               json_pack("{sI so}", "matched", (json_int_t)listing.matched, "sources", sources));
}

struct command {
    bool (*apply)(struct weir *engine, const char *source);
    json_t *names;
    size_t count;
};

static void apply_to(struct pipeline *pipeline, const char *name, struct command *command) {
    bool applied = command->apply(gate_lock(pipeline->gate), name);
    gate_unlock(pipeline->gate);
    pipeline->unsaved = true;
    if (applied && command->count++ < USUAL_LIMIT)
        json_array_append_new(command->names, json_from_text(text_of(name)));
}

static void apply_to_match(struct pipeline *pipeline, const struct weir_source *source,
                           void *context) {
    apply_to(pipeline, source->name, context);
}

static void run_command(const struct request *request, struct reply *reply, const char *event,
                        bool (*apply)(struct weir *engine, const char *source)) {
    const char *source = request_argument(request, "source");
    if (!source)
        reply_error(reply, MHD_HTTP_BAD_REQUEST, "name a source");
    if (!source || !check_pipeline(request, reply))
        return;
    g_autoptr(json_t) names = json_array();
    struct command command = {apply, names, 0};
    /* An exact name is not a pattern: a source that calls itself * must not stand for all. */
    for (size_t i = 0; i < request->relay->pipelines->len; i++)
        if (is_chosen(request, request->relay->pipelines->pdata[i]))
            apply_to(request->relay->pipelines->pdata[i], source, &command);
    if (!command.count)
        visit_sources(request, apply_to_match, &command);
    if (!command.count) {
        reply_error(reply, MHD_HTTP_NOT_FOUND, "no source matches '%s'; see weir ctl sources",
                    source);
        return;
    }
    json_t *result = json_pack("{sI sO}", "matched", (json_int_t)command.count, "sources", names);
    log_event(request->relay->log, LOG_INFO, event, json_incref(result));
    reply_json(reply, MHD_HTTP_OK, result);
}

void accept_page(const struct request *request, struct reply *reply) {
    run_command(request, reply, "sources_accepted", weir_accept);
}

void forget_page(const struct request *request, struct reply *reply) {
    run_command(request, reply, "sources_forgotten", weir_forget);
}

void learn_page(const struct request *request, struct reply *reply) {
    const char *text = request_argument(request, "duration");
    weir_time duration;
    if (!text || !duration_parse(text, &duration)) {
        reply_error(reply, MHD_HTTP_BAD_REQUEST,
                    "give a duration such as 10m, or 0 to stop learning");
        return;
    }
    if (!check_pipeline(request, reply))
        return;
    for (size_t i = 0; i < request->relay->pipelines->len; i++) {
        struct pipeline *pipeline = request->relay->pipelines->pdata[i];
        if (!is_chosen(request, pipeline))
            continue;
        weir_learn(gate_lock(pipeline->gate), clock_monotonic(), duration);
        gate_unlock(pipeline->gate);
    }
    json_t *result = json_pack("{so}", "until", json_from_time(clock_now().wall + duration));
    log_event(request->relay->log, LOG_INFO, "learning", json_incref(result));
    reply_json(reply, MHD_HTTP_OK, result);
}
