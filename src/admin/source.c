/* /api/source and /api/samples: one source, and why it is limited. */
#include "admin/pages.h"

#include "base/figures.h"
#include "engine/control.h"
#include "gate/search.h"

#include <microhttpd.h>

struct standing {
    const struct gate_settings *settings;
    struct weir_source source;
    struct weir_storm storm; /* if the source is storming */
    double rate_to_accept;
    struct weir_totals totals;
    enum weir_reason reason; /* for which events were lately seen to be held back */
    bool is_pipeline_shedding;
    bool is_muted;
};

static const struct weir_limit *quota_of(const struct standing *standing) {
    return &standing->settings->engine.policies[standing->source.policy].quota;
}

static void add_limit(GString *words, const char *whose, const struct weir_limit *limit) {
    g_string_append_printf(words, "%s of %s/s", whose,
                           (limit->in_bytes ? as_size : as_rate)(limit->rate).text);
}

static void explain_storm(GString *words, const struct standing *standing) {
    const struct weir_source *source = &standing->source;
    if (standing->storm.rate <= source->ceiling &&
        standing->storm.peak_rate <= 2 * source->ceiling && standing->storm.total.rejected) {
        g_string_append(words,
                        "It is under its ceiling, but repeats one line or sends events far larger "
                        "than its usual ones. Those are held back, and a sample passes.");
        return;
    }
    bool has_calmed = standing->storm.rate <= source->ceiling;
    g_string_append_printf(
        words, "It %s %s/s against a normal %s/s, above its ceiling of %s/s",
        has_calmed ? "sent up to" : "sends",
        as_rate(has_calmed ? standing->storm.peak_rate : standing->storm.rate).text,
        as_rate(standing->storm.normal_rate).text, as_rate(source->ceiling).text);
    if (has_calmed)
        g_string_append(words, ". It is under that now, and the storm ends if it stays so.");
    else if (!standing->storm.total.rejected)
        g_string_append(words, ", but all of it has passed so far.");
    else
        g_string_append(words, ", so the kinds that flood are held back. Its other kinds, its "
                               "priority events and a sample of the flood pass.");
}

/* Only some sources are sampled, so the figures must speak for the others. */
static enum weir_reason likely_reason(const struct standing *standing) {
    const struct weir_limit *quota = quota_of(standing);
    if (standing->reason != WEIR_ALLOWED || !standing->source.counts.rejected)
        return standing->reason;
    if (quota->rate > 0 && !quota->in_bytes && standing->source.rate > quota->rate)
        return WEIR_BUCKET_EMPTY;
    if (standing->totals.strangers_shedding && !standing->source.known)
        return WEIR_NEW_SOURCE_FLOOD;
    return WEIR_ALLOWED;
}

/* Returns false if no limit outside a storm of its own applies. */
static bool explain_limit(GString *words, const struct standing *standing) {
    enum weir_reason reason = likely_reason(standing);
    bool is_crowded = standing->totals.strangers_shedding &&
                      (reason == WEIR_NEW_SOURCE_FLOOD || reason == WEIR_SHED_STORM_LOW_SEV);
    if (reason == WEIR_BUCKET_EMPTY && quota_of(standing)->rate > 0)
        add_limit(words, "It sends more than its quota", quota_of(standing));
    else if (reason == WEIR_FLEET_FLOOD)
        g_string_append(words, "It sends a kind with which many sources flood together");
    else if (reason == WEIR_BUDGET_EXHAUSTED && standing->settings->engine.daily_budget.volume > 0)
        g_string_append(words, "The pipeline's budget is short");
    else if (reason == WEIR_BUDGET_EXHAUSTED)
        add_limit(words, "It sends more than its share of the pipeline's budget",
                  &standing->settings->engine.budget);
    else if (reason == WEIR_LIMIT_DEFERRED)
        g_string_append(words, "It sends more than the quota or the budget allows");
    else if (reason == WEIR_PRIORITY_PACED)
        g_string_append(words, "It sends priority events faster than priority_pace");
    else if (reason == WEIR_FOLDED)
        g_string_append(words, "It repeats an alarm");
    else if (is_crowded)
        g_string_append(words, "It is among many sources that flood together");
    else
        return false;
    g_string_append(words, ", so some of its events are held back.");
    return true;
}

static void explain_calm(GString *words, const struct standing *standing) {
    const struct weir_source *source = &standing->source;
    bool may_be_limited = source->counts.rejected && standing->is_pipeline_shedding &&
                          (gate_has_budget(standing->settings) || quota_of(standing)->in_bytes);
    g_string_append(words, may_be_limited ? "It is in no storm, but a quota or budget may limit it"
                                          : "It is not limited");
    g_string_append_printf(words, ": it sends %s/s", as_rate(source->rate).text);
    if (standing->totals.learning)
        g_string_append(words, ", and all traffic is being taken as normal");
    else if (!source->ceiling)
        g_string_append(words, ", and its policy has no learned limit");
    else if (!source->known)
        g_string_append(words, ", and its normal rate is still being learned");
    else
        g_string_append_printf(words, ", and a storm would take over %s/s",
                               as_rate(source->ceiling).text);
    g_string_append_c(words, '.');
    if (source->counts.rejected)
        g_string_append_printf(
            words, " So far, %s held back.",
            as_plural((double)source->counts.rejected, standing->settings->shadow
                                                           ? "of its events would have been{}"
                                                           : "of its events {was|were}")
                .text);
}

static json_t *explain(const struct standing *standing) {
    g_autoptr(GString) words = g_string_new("");
    if (standing->is_muted)
        g_string_append(words, "It is muted, so events that match the mute are held back. ");
    if (standing->source.storming)
        explain_storm(words, standing);
    else if (!explain_limit(words, standing) && !standing->is_muted)
        explain_calm(words, standing);
    if (HELD_REASONS >> standing->reason & 1)
        g_string_append(words, " What is deferred waits on disk, and follows by itself.");
    if (standing->settings->shadow)
        g_string_replace(words, "are held back", "would be held back", 0);
    return json_string(g_strchomp(words->str));
}

json_t *limits_that_stay(const struct gate_settings *settings, size_t policy) {
    const struct weir_limit *quota = &settings->engine.policies[policy].quota;
    bool has_budget = gate_has_budget(settings);
    g_autoptr(GString) words = g_string_new("");
    if (quota->rate > 0)
        add_limit(words, "Its quota", quota);
    if (has_budget)
        g_string_append(words, words->len ? " and the pipeline's budget" : "The pipeline's budget");
    if (words->len)
        g_string_append(words, quota->rate > 0 && has_budget ? " still apply." : " still applies.");
    return json_string(words->str);
}

static json_t *explain_accepting(const struct standing *standing) {
    const struct weir_source *source = &standing->source;
    double rate = standing->rate_to_accept;
    g_autoptr(json_t) limits = limits_that_stay(standing->settings, source->policy);
    if (standing->is_muted)
        return json_sprintf("Its normal rate becomes %s/s, but it stays muted. %s",
                            as_rate(MAX(rate, source->baseline)).text, json_string_value(limits));
    if (rate < source->baseline)
        return json_sprintf("Its normal rate stays at %s/s, which is more than it sends. %s",
                            as_rate(source->baseline).text, json_string_value(limits));
    return json_sprintf("Its normal rate becomes %s/s. %s", as_rate(rate).text,
                        json_string_length(limits) ? json_string_value(limits)
                                                   : "All that it sends at that rate will pass.");
}

/* A mute by pattern, kind or text shows only in the events that it holds. */
static bool is_muted_by_name(struct pipeline *pipeline, const char *name) {
    g_autoptr(json_t) mutes = muting_list(pipeline->muting, MUTE_FOR_ANYONE);
    for (size_t i = 0; i < json_array_size(mutes); i++) {
        const json_t *mute = json_array_get(mutes, i);
        if (json_is_true(json_object_get(mute, "active")) &&
            strcmp(field_text(mute, "source"), name) == 0)
            return true;
    }
    return false;
}

static bool find_standing(struct pipeline *pipeline, const char *name, struct standing *standing) {
    standing->settings = &pipeline->settings->gate;
    standing->reason = samples_recent_reason(&pipeline->samples, name);
    standing->is_muted = standing->reason == WEIR_MUTED || is_muted_by_name(pipeline, name);
    standing->is_pipeline_shedding = pipeline_counts(pipeline).suppressed_rate > 0;
    const struct weir *engine = gate_lock_settled(pipeline->gate);
    bool found = weir_find_source(engine, name, &standing->source);
    weir_find_storm(engine, name, &standing->storm);
    standing->rate_to_accept = control_rate_to_accept(engine, name);
    standing->totals = weir_totals(engine);
    gate_unlock(pipeline->gate);
    return found;
}

void source_page(const struct request *request, struct reply *reply) {
    const char *name = request_argument(request, "source");
    struct pipeline *pipeline = request_pipeline(request, reply);
    struct standing standing;
    if (!pipeline)
        return;
    if (!name) {
        reply_error(reply, MHD_HTTP_BAD_REQUEST, "name a source");
    } else if (!find_standing(pipeline, name, &standing)) {
        reply_error(reply, MHD_HTTP_NOT_FOUND, "there is no source named '%s'", name);
    } else {
        json_t *source = source_json(standing.settings, &standing.source);
        json_object_set_new(source, "why", explain(&standing));
        json_object_set_new(source, "if_accepted", explain_accepting(&standing));
        json_object_set_new(source, "storm",
                            standing.source.storming
                                ? storm_json(request, pipeline, &standing.storm)
                                : json_null());
        reply_json(reply, MHD_HTTP_OK, source);
    }
}

void samples_page(const struct request *request, struct reply *reply) {
    const char *name = request_argument(request, "source");
    struct pipeline *pipeline = request_pipeline(request, reply);
    if (pipeline)
        reply_json(reply, MHD_HTTP_OK,
                   samples_look(&pipeline->samples, &pipeline->settings->gate, name ? name : ""));
}
