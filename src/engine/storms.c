#include "engine/storms.h"

#include "engine/arithmetic.h"
#include "engine/names.h"

#include <stdlib.h>

static const weir_time NOTICE_INTERVAL = 60 * WEIR_SECOND;

struct storm *storm_of(const struct storms *storms, const struct source *source) {
    return source->storm ? &storms->list[source->storm - 1] : NULL;
}

static bool make_room(struct storms *storms) {
    if (storms->count < storms->capacity)
        return true;
    size_t capacity = 2 * storms->capacity + 8;
    struct storm *list = realloc(storms->list, capacity * sizeof *list);
    if (!list)
        return false;
    storms->list = list;
    storms->capacity = capacity;
    return true;
}

struct storm *storm_start(struct storms *storms, struct source *source, enum weir_scope scope,
                          weir_time now) {
    if (!make_room(storms))
        return NULL;
    struct storm *storm = &storms->list[storms->count++];
    *storm = (struct storm){
        .source = source,
        .last_flooded = now,
        .report = {.scope = scope, .started = now, .normal_rate = source->baseline},
    };
    source->storm = storms->count;
    storms->storming_sources += scope == WEIR_SCOPE_SOURCE;
    storms->started += scope != WEIR_SCOPE_SURGE && scope != WEIR_SCOPE_BUDGET;
    return storm;
}

void storm_end(struct storms *storms, struct source *source) {
    struct storm *storm = storm_of(storms, source);
    if (!storm)
        return;
    storm_meter(storm, 0);
    storms->storming_sources -= storm->report.scope == WEIR_SCOPE_SOURCE;
    storm->source = NULL;
    source->storm = 0;
}

void storm_absorb(struct storms *storms, struct storm *storm, struct storm *other) {
    uint64_t rejected = other->report.total.rejected;
    storm_count_opening(storm,
                        storm->report.opening > rejected ? storm->report.opening - rejected : 0);
    storm->report.total.rejected += rejected;
    storm->report.rejected_bytes += other->report.rejected_bytes;
    other->is_absorbed = true;
    storms->started--;
    storm_end(storms, other->source);
}

/* Misra and Gries's majority vote: any kind above a sixth of the storm keeps its place. */
static inline void vote_for_kind(struct storm *storm, const struct weir_event *event,
                                 uint64_t votes) {
    size_t weakest = 0;
    for (size_t i = 0; i < WEIR_TOP_KINDS; i++) {
        if (storm->kind_ids[i] == event->kind && storm->report.kinds[i].count) {
            storm->kind_votes[i] += votes;
            storm->report.kinds[i].count += votes;
            return;
        }
        if (storm->kind_votes[i] < storm->kind_votes[weakest])
            weakest = i;
    }
    uint64_t cancelled = votes < storm->kind_votes[weakest] ? votes : storm->kind_votes[weakest];
    for (size_t i = 0; i < WEIR_TOP_KINDS; i++)
        storm->kind_votes[i] -= cancelled;
    if (cancelled == votes)
        return;
    struct weir_kind_count *kind = &storm->report.kinds[weakest];
    copy_name(kind->name, event->kind_name);
    kind->count = storm->kind_votes[weakest] = votes - cancelled;
    storm->kind_ids[weakest] = event->kind;
}

void storm_count(struct storm *storm, const struct weir_event *event, bool admitted) {
    storm->report.total.admitted += admitted;
    storm->report.total.rejected += !admitted;
    storm->report.rejected_bytes += admitted ? 0 : event->size;
    vote_for_kind(storm, event, 1);
}

void storm_count_shed(struct storm *storm, const struct weir_event *like, uint32_t events,
                      uint64_t bytes) {
    storm->report.total.rejected += events;
    storm->report.rejected_bytes += bytes;
    vote_for_kind(storm, like, events);
}

void storm_count_opening(struct storm *storm, uint64_t admitted) {
    storm->report.opening = admitted;
    storm->report.total.admitted = admitted;
}

void storm_count_source(struct storm *storm, struct kind *place, int64_t minute, weir_time now) {
    storm->heard = minute == storm->minute ? storm->heard : 0;
    storm->minute = minute;
    ++*kind_heat(place, now); /* which keeps the place */
    storm->heard += kind_is_unheard(place, minute);
    if (storm->heard > storm->report.sources)
        storm->report.sources = storm->heard;
}

bool storm_finds_routine(const struct storm *storm, struct kind_table *kinds,
                         const struct kind *kind) {
    bool is_routine = kind_routine_for(kinds, kind, storm->report.started) > ONSET_SECONDS;
    if (!is_routine)
        kind_forget_routine(kinds, kind);
    return is_routine;
}

static int by_count_descending(const void *left, const void *right) {
    uint64_t a = ((const struct weir_kind_count *)left)->count;
    uint64_t b = ((const struct weir_kind_count *)right)->count;
    return (a < b) - (a > b);
}

void storm_meter(struct storm *storm, float elapsed) {
    speedometer_add(&storm->meter, storm->source->window_count - storm->metered, elapsed);
    storm->metered = storm->source->window_count;
}

struct speedometer storm_reading(const struct storm *storm) {
    struct speedometer meter = storm->meter;
    if (storm->source)
        speedometer_add(&meter, storm->source->window_count - storm->metered, 0);
    return meter;
}

void storm_describe(const struct storm *storm, weir_time now, struct weir_storm *report) {
    *report = storm->report;
    copy_name(report->signature, storm->signatures.words);
    report->duration = (storm->source ? now : storm->last_flooded) - report->started;
    /* A surge is counted only at ticks, and each closes its window. */
    bool is_surge = report->scope == WEIR_SCOPE_SURGE;
    struct speedometer meter = storm_reading(storm);
    report->rate = is_surge ? storm->window_rate : speedometer_rate(&meter);
    report->peak_rate = is_surge ? storm->window_peak : speedometer_peak(&meter);
    report->fresh.admitted = report->total.admitted - storm->noticed.admitted;
    report->fresh.rejected = report->total.rejected - storm->noticed.rejected;
    qsort(report->kinds, WEIR_TOP_KINDS, sizeof *report->kinds, by_count_descending);
    while (report->kind_count < WEIR_TOP_KINDS && report->kinds[report->kind_count].count)
        report->kind_count++;
}

static void give_notice(struct storm *storm, enum weir_phase phase, weir_time now,
                        weir_notify *notify, void *context) {
    struct weir_storm report;
    storm_describe(storm, now, &report);
    storm->noticed = storm->report.total;
    storm->last_notice = now;
    storm->announced = true;
    if (notify)
        notify(phase, &report, context);
}

static void drop(struct storms *storms, size_t index) {
    struct storm *moved = &storms->list[index];
    *moved = storms->list[--storms->count];
    if (moved->source)
        moved->source->storm = index + 1;
}

void storms_notify(struct storms *storms, weir_time now, weir_notify *notify, void *context) {
    /* Ends first: a source's last storm must end before its next one starts. */
    for (size_t i = storms->count; i-- > 0;) {
        struct storm *storm = &storms->list[i];
        if (storm->source)
            continue;
        if (!storm->announced && !storm->is_absorbed)
            give_notice(storm, WEIR_STORM_START, now, notify, context);
        if (!storm->is_absorbed)
            give_notice(storm, WEIR_STORM_END, now, notify, context);
        drop(storms, i);
    }
    for (size_t i = 0; i < storms->count; i++) {
        struct storm *storm = &storms->list[i];
        if (!storm->announced && now >= storm->silent_until)
            give_notice(storm, WEIR_STORM_START, now, notify, context);
        else if (storm->announced && now - storm->last_notice >= NOTICE_INTERVAL)
            give_notice(storm, WEIR_STORM_UPDATE, now, notify, context);
    }
}
