#include "gate/forecast.h"

#include "gate/likes.h"
#include "gate/question.h"

enum { SOURCES = 16384, NEED_MASK = 3 };

struct forecast {
    struct likes *likes; /* NULL unless the format is text: others need no forecast */
    /* A part of a source's hash, with its need in the lowest bits. */
    uint16_t needs[SOURCES];
    const struct event *wanted[BATCH_EVENTS]; /* whose kinds are found in advance, */
    uint16_t places[BATCH_EVENTS];            /* and where they are in the batch */
    bool has_fields; /* some source of the last batch needed them, so they are read for this one */
    uint32_t starts[BATCH_EVENTS + 1]; /* of each event, among the fields */
    struct weir_field fields[BATCH_EVENTS * WEIR_FIELDS_MAX];
};

struct forecast *forecast_new(bool has_fields) {
    struct forecast *forecast = g_new0(struct forecast, 1);
    forecast->likes = has_fields ? likes_new() : NULL;
    return forecast;
}

void forecast_free(struct forecast *forecast) {
    likes_free(forecast->likes);
    g_free(forecast);
}

static uint16_t entry_for(uint64_t source_hash, enum weir_need need) {
    return (source_hash >> 48 & ~NEED_MASK) | need;
}

static bool has_need(const struct forecast *forecast, const struct weir_event *question,
                     enum weir_need need) {
    return forecast->needs[question->source_hash % SOURCES] ==
           entry_for(question->source_hash, need);
}

static void find_kinds(struct forecast *forecast, struct event *const *events,
                       struct weir_event *questions, size_t count) {
    size_t wanted = 0;
    for (size_t i = 0; i < count; i++) {
        forecast->places[wanted] = i;
        wanted += questions[i].lacks_kind & !has_need(forecast, &questions[i], WEIR_NEEDS_LITTLE);
    }
    for (size_t i = 0; i < wanted; i++)
        forecast->wanted[i] = events[forecast->places[i]];
    events_find_kinds(forecast->wanted, wanted);
    for (size_t i = 0; i < wanted; i++)
        question_add_kind(&questions[forecast->places[i]], forecast->wanted[i]);
}

G_GNUC_NO_INLINE static void read_fields(struct forecast *forecast, struct event *const *events,
                                         const struct weir_event *questions, size_t count) {
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        if (has_need(forecast, &questions[i], WEIR_NEEDS_FIELDS))
            end += likes_read_fields(forecast->likes, events[i], forecast->fields + end);
        forecast->starts[i + 1] = end;
    }
}

void forecast_prepare(struct forecast *forecast, struct event *const *events,
                      struct weir_event *questions, size_t count) {
    if (forecast->likes)
        find_kinds(forecast, events, questions, count);
    if (forecast->has_fields)
        read_fields(forecast, events, questions, count);
}

size_t forecast_fields(const struct forecast *forecast, size_t index,
                       struct weir_field fields[WEIR_FIELDS_MAX]) {
    if (!forecast->has_fields)
        return 0;
    size_t count = forecast->starts[index + 1] - forecast->starts[index];
    memcpy(fields, forecast->fields + forecast->starts[index], count * sizeof *fields);
    return count;
}

void forecast_learn(struct forecast *forecast, const struct weir_event *questions,
                    const struct weir_verdict *verdicts, size_t count) {
    if (!forecast->likes)
        return;
    unsigned needs = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = questions[i].source_hash;
        forecast->needs[hash % SOURCES] = entry_for(hash, verdicts[i].need);
        needs |= verdicts[i].need;
    }
    forecast->has_fields = needs & WEIR_NEEDS_FIELDS;
}
