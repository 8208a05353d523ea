/* Holds back one line that a source repeats far more often than it used to send anything, even
 * under its ceiling. Lines are the same if they differ only in their time and process id. */
#include "engine/engine.h"

#include <float.h>

/* A warning or error is never normal above this, in a source's lowest ceilings, until accepted. */
static const float CEILINGS_IN_CAP = 10;
static const float HABIT_LEEWAY = 15;
static const float ONSET_HABIT = 0.3F; /* what the first second of a flood may have taught */
static const weir_time SAMPLE_INTERVAL = 10 * WEIR_SECOND;

static bool is_capped(const struct source *source, const struct weir_event *event) {
    return event->severity == WEIR_MINOR && !(source->flags & SOURCE_ACCEPTED);
}

static float cap_of(const struct weir *engine, const struct source *source,
                    const struct weir_event *event) {
    return is_capped(source, event) ? CEILINGS_IN_CAP * policy_of(engine, source)->min_rate
                                    : FLT_MAX;
}

/* How often the source usually sends the event's kind. */
static float usual_rate(struct weir *engine, const struct source *source,
                        const struct weir_event *event) {
    if (!(source->flags & SOURCE_KNOWN))
        return 0;
    float habit =
        habits_rate(engine, kind_add(&engine->kinds, key_at_source(source, event), engine->now));
    return habit < 0 ? source->baseline : clamp(habit - ONSET_HABIT, 0, source->baseline);
}

/* A line that has always made up much of the source may rise as the source may. */
static float allowed_rate(const struct weir *engine, const struct source *source, float usual) {
    float least = policy_of(engine, source)->min_rate / 10;
    return source->flags & SOURCE_KNOWN
               ? larger(larger(2 * source->baseline, HABIT_LEEWAY * usual), least)
               : FLT_MAX;
}

/* The place of the line's gauge; NULL if the event has no fields to know it by. */
static struct kind *line_of(struct weir *engine, const struct source *source,
                            const struct query *query, enum key_use use) {
    struct reading reading;
    reading.is_read = false;
    reading_take(engine, query, &reading);
    uint64_t text = query->event->kind;
    for (size_t i = 0; i < reading.count; i++)
        text = text * 0x100000001b3U + field_identity(&reading.fields[i]);
    uint64_t key = combine(combine(use, source->hash), text + (source->flags & SOURCE_ACCEPTED));
    return reading.count > 1 ? kind_add(&engine->kinds, key, engine->now) : NULL;
}

void repeats_glance(struct weir *engine, struct source *source, const struct query *query,
                    float weight) {
    float cap = cap_of(engine, source, query->event);
    bool has_backlog = source->flags & SOURCE_KNOWN && source->backlog_credit > cap;
    if (has_backlog || limiter_rate(engine, source) < cap / 2)
        return;
    struct kind *line = line_of(engine, source, query, KEY_REPEAT_SAMPLE);
    float *gauge = line ? kind_gauge(line, engine->now, cap) : NULL;
    /* Among many lines, some are sampled twice by chance, and to watch a source is slow. The line
     * starts with a part of its burst spent, though too little to count against it by itself. */
    const float further_samples = 2;
    if (!gauge || (*gauge += weight) <= (1 + further_samples) * weight + cap)
        return;
    *gauge = further_samples * weight + cap;
    source->flags |= SOURCE_REPEATS;
    gauge = kind_gauge(line_of(engine, source, query, KEY_REPEAT), engine->now, cap);
    *gauge = larger(*gauge,
                    smaller(further_samples * weight, policy_of(engine, source)->min_burst / 20));
}

static struct storm *storm_for(struct weir *engine, struct source *source, float repeats) {
    if (source->storm)
        return storm_of(&engine->storms, source);
    if (!(source->flags & SOURCE_KNOWN)) { /* all that it has taught so far is the flood */
        source->baseline = source->recent = source->learned = 0;
        source->flags |= SOURCE_UNTAUGHT;
        source->excitement = larger(source->excitement, repeats);
    }
    struct storm *storm = limiter_begin_storm(engine, source);
    if (storm)
        storm->is_of_repeats = true;
    return storm;
}

enum weir_reason repeats_judge(struct weir *engine, struct source *source,
                               const struct query *query) {
    const struct policy *policy = policy_of(engine, source);
    if (!engine->read_fields)
        return WEIR_ALLOWED;
    float usual = usual_rate(engine, source, query->event);
    float rate = smaller(allowed_rate(engine, source, usual), cap_of(engine, source, query->event));
    struct kind *line = rate < FLT_MAX ? line_of(engine, source, query, KEY_REPEAT) : NULL;
    if (!line)
        return WEIR_ALLOWED;
    float *gauge = kind_gauge(line, engine->now, rate);
    ++*gauge;
    if (*gauge > policy->min_burst / 100 + rate / 10)
        source->flags |= SOURCE_REPEATED;
    if (*gauge > policy->min_burst / 20 + rate && source->flags & SOURCE_KNOWN)
        source->flags |= SOURCE_UNTAUGHT;
    struct storm *storm =
        *gauge > policy->min_burst + rate ? storm_for(engine, source, *gauge) : NULL;
    if (!storm)
        return WEIR_ALLOWED;
    *gauge = 1.05F * policy->min_burst + 3 * rate; /* so that a short pause frees nothing */
    storm->floods_below_ceiling = true;
    storm->repeats++;
    if (!*storm->signatures.words)
        copy_name(storm->signatures.words, "one line, over and over");
    /* Of a quiet source's baseline, too much is chance to fill it up with one line. */
    bool has_room = source->baseline > 1 &&
                    sampler_has_room(&storm->sampler, query->event->severity == WEIR_MINOR);
    if (!has_room && !kind_is_unheard(line, engine->now / SAMPLE_INTERVAL))
        return shed_reason(query->event);
    sampler_spend(&storm->sampler, 1);
    return WEIR_STORM_SAMPLE;
}
