#include "replay/alarm_history.h"

#include "base/hash.h"
#include "spool/browse.h"

struct alarm {
    uint64_t key;
    weir_time forwarded_raise;
    weir_time clear;
};

struct alarm_history {
    const char *directory;
    GHashTable *alarms;
    struct browse browse;
    bool is_fresh;
};

static uint64_t key_of(const struct event *event) {
    return hash_text(event->source, event->alarm);
}

static bool note(const struct event *event, const char *output, void *context) {
    (void)output;
    struct alarm_history *history = context;
    history->browse.start = history->browse.place;
    bool is_clear = event->severity == WEIR_CLEARED;
    if (!event->alarm || !(is_clear || event->flags & EVENT_MARK))
        return true;
    uint64_t key = key_of(event);
    struct alarm *alarm = g_hash_table_lookup(history->alarms, &key);
    if (!alarm) {
        alarm = g_new(struct alarm, 1);
        *alarm = (struct alarm){key, INT64_MIN, INT64_MIN};
        g_hash_table_insert(history->alarms, &alarm->key, alarm);
    }
    weir_time *latest = is_clear ? &alarm->clear : &alarm->forwarded_raise;
    *latest = MAX(*latest, event->arrival.wall);
    return true;
}

static bool is_alarm(const struct event *event, void *unused) {
    (void)unused;
    return event->alarm;
}

struct alarm_history *alarm_history_new(const char *pipeline_directory) {
    struct alarm_history *history = g_new(struct alarm_history, 1);
    *history = (struct alarm_history){
        pipeline_directory, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .browse = {.since = INT64_MIN,
                   .until = INT64_MAX,
                   .reasons = UINT32_MAX,
                   .visit = note,
                   .context = history,
                   .wants = is_alarm,
                   .only_rejected = true,
                   .with_marks = true}};
    return history;
}

void alarm_history_free(struct alarm_history *history) {
    g_hash_table_unref(history->alarms);
    g_free(history);
}

void alarm_history_expire(struct alarm_history *history) {
    history->is_fresh = false;
}

bool alarm_history_outdates(struct alarm_history *history, const struct event *event) {
    if (!event->alarm)
        return false;
    if (!history->is_fresh)
        spool_browse(history->directory, &history->browse);
    history->is_fresh = true;
    uint64_t key = key_of(event);
    const struct alarm *alarm = g_hash_table_lookup(history->alarms, &key);
    return alarm && (event->severity == WEIR_CLEARED ? alarm->forwarded_raise : alarm->clear) >=
                        event->arrival.wall;
}
