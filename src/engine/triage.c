/* Inside a storm, tells the flood from the rest: by its kind, and then by its marks. */
#include "engine/engine.h"

/* A flood may hide a second one among the events that differ from it, and that a third. */
enum { MOST_LAYERS = 3, MOST_HEARD_IN_A_MINUTE = 200 };

static const float HABIT_LEEWAY = 4;
static const float HABIT_LEEWAY_WHEN_SHORT = 2; /* of room for what does not flood */

static weir_time time_in(const struct weir *engine, const struct storm *storm) {
    return engine->now + storm->heat_shift;
}

float triage_add_heat(struct weir *engine, const struct storm *storm, uint64_t key, float events) {
    weir_time now = time_in(engine, storm);
    return *kind_heat(kind_add(&engine->kinds, key, now), now) += events;
}

/* Whether its first marks are still to be learned. */
static bool is_opening(const struct weir *engine, const struct storm *storm) {
    return engine->read_fields && engine->now - storm->report.started < WEIR_SECOND;
}

enum part triage_by_marks(struct weir *engine, struct storm *storm, struct suspect *suspect,
                          const struct query *query) {
    struct reading reading;
    reading.is_read = false;
    uint64_t key = suspect->key;
    float heat = suspect->heat;
    for (size_t layer = 0; layer < MOST_LAYERS; layer++) {
        struct likeness likeness =
            marks_compare(engine, &storm->signatures, key, heat, query, &reading);
        if (!layer)
            suspect->likeness = likeness;
        /* Until there are marks, any event may be one that differs. */
        if (likeness.is_too_early && is_opening(engine, storm))
            return sampler_take_signal(&storm->sampler, 0, suspect->novelty, false) ? PART_SIGNAL
                                                                                    : PART_FLOOD;
        if (!likeness.difference)
            return PART_FLOOD;
        key = combine(key, likeness.difference);
        heat = triage_add_heat(engine, storm, key, 1);
        if (heat > suspect->limit * HEAT_SECONDS)
            continue;
        /* What else the flooder sends must leave room for everybody else. */
        bool is_flooder = suspect->likeness.addresses && !suspect->likeness.differs_in_address;
        return sampler_take_signal(&storm->sampler, heat, is_flooder ? 1 : suspect->novelty,
                                   query->event->severity == WEIR_MINOR)
                   ? PART_SIGNAL
                   : PART_FLOOD;
    }
    return PART_FLOOD;
}

/* How often the kind usually comes; as often as it likes, where that is not known. */
static float habit_of(const struct weir *engine, const struct storm *storm,
                      const struct kind *kind) {
    float habit = habits_rate(engine, kind);
    return habit >= 0 && storm->source->flags & SOURCE_KNOWN ? habit : storm->sampler.rates.signal;
}

/* The rate above which a kind floods. */
static float limit_of(const struct storm *storm, float habit, float leeway) {
    float signal = storm->sampler.rates.signal;
    return smaller(larger(signal / 4, 2) + leeway * habit, 2 * signal);
}

bool triage_is_beyond_doubt(struct weir *engine, const struct storm *storm, uint64_t key) {
    float highest_limit = limit_of(storm, storm->sampler.rates.signal, HABIT_LEEWAY);
    return triage_add_heat(engine, storm, key, 0) > 2 * (highest_limit * HEAT_SECONDS + RARE_HEAT);
}

static bool is_too_hot(const struct weir *engine, const struct storm *storm, float heat,
                       float habit) {
    if (!sampler_is_short(&storm->sampler))
        return heat > limit_of(storm, habit, HABIT_LEEWAY) * HEAT_SECONDS;
    /* Heat is counted from the storm's start, and a second's events may come at once. */
    float age = larger(0, seconds(time_in(engine, storm) - storm->report.started)) + 1;
    float warmth = habit > 0 ? 1 - decay(age / HEAT_SECONDS) : 1;
    return heat > limit_of(storm, habit, HABIT_LEEWAY_WHEN_SHORT) * HEAT_SECONDS * warmth;
}

/* The kind that makes up a storm's first events is its flood, before its heat has shown that. */
static bool opens_the_storm(const struct weir *engine, const struct storm *storm,
                            const struct suspect *suspect) {
    const struct weir_storm *report = &storm->report;
    float events = (float)(report->total.admitted + report->total.rejected - report->opening);
    return is_opening(engine, storm) && suspect->heat > 0.7F * events + 4;
}

/* Leaves in `suspect` the key of what the event counts as. */
static enum part triage_by_kind(struct weir *engine, struct storm *storm, struct suspect *suspect,
                                const struct query *query) {
    struct kind *kind = kind_add(&engine->kinds, suspect->key, time_in(engine, storm));
    bool is_routine = storm_finds_routine(storm, &engine->kinds, kind);
    suspect->heat = ++*kind_heat(kind, time_in(engine, storm));
    float habit = is_routine ? habit_of(engine, storm, kind) : 0;
    suspect->limit = limit_of(storm, habit, HABIT_LEEWAY);
    float crowding = is_routine ? 0 : sampler_count_novel(&storm->sampler, suspect->heat);
    suspect->novelty = smaller(crowding, 1);
    if (crowding > 2) {
        suspect->key = combine(KEY_ONE_OFFS, query->hash);
        suspect->heat = storm->sampler.one_offs;
        suspect->novelty = 0.5F;
        suspect->limit = storm->sampler.rates.signal / 2;
    } else if (!is_too_hot(engine, storm, suspect->heat, habit) &&
               !opens_the_storm(engine, storm, suspect)) {
        return sampler_take_signal(&storm->sampler, suspect->heat, suspect->novelty,
                                   query->event->severity == WEIR_MINOR)
                   ? PART_SIGNAL
                   : PART_FLOOD;
    }
    return triage_by_marks(engine, storm, suspect, query);
}

/* The first of each kind that would be held in a minute passes. */
static bool is_unheard(struct weir *engine, struct storm *storm, uint64_t key) {
    int64_t minute = engine_minute(engine, time_in(engine, storm));
    if (minute != storm->minute)
        storm->heard = 0;
    storm->minute = minute;
    bool passes = storm->heard < MOST_HEARD_IN_A_MINUTE &&
                  kind_is_unheard(kind_add(&engine->kinds, key, time_in(engine, storm)), minute);
    storm->heard += passes;
    return passes;
}

enum weir_reason triage(struct weir *engine, struct storm *storm, const struct query *query,
                        float cost) {
    const struct weir_event *event = query->event;
    struct suspect suspect = {.key = key_at_source(storm->source, event)};
    bool is_swollen = cost > 1 && storm->is_swollen;
    if (is_swollen)
        suspect.key = combine(KEY_SWOLLEN, query->hash);
    else if (triage_by_kind(engine, storm, &suspect, query) == PART_SIGNAL)
        return WEIR_RARE_KIND;
    if (sampler_take_flood(&storm->sampler, is_swollen ? cost : 1, event->severity == WEIR_MINOR) ||
        is_unheard(engine, storm, is_debug(event) ? combine(KEY_DEBUG, query->hash) : suspect.key))
        return WEIR_STORM_SAMPLE;
    return shed_reason(event);
}
