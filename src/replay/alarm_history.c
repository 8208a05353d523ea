#include "replay/alarm_history.h"

#include "base/hash.h"
#include "spool/browse.h"

static const weir_time REFRESH_INTERVAL = 200 * MILLISECOND;
/* More than the relay takes to write an event to the spool. */
static const weir_time SPOOL_DELAY = 2 * WEIR_SECOND;

struct alarm {
    uint64_t key;
    weir_time forwarded_raise;
    weir_time clear;
};

struct alarm_history {
    const char *directory;
    GHashTable *alarms;
    weir_time read_until; /* wall time */
    weir_time next_refresh;
};

struct alarm_history *alarm_history_new(const char *pipeline_directory) {
    struct alarm_history *history = g_new(struct alarm_history, 1);
    *history = (struct alarm_history){
        pipeline_directory, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .read_until = INT64_MIN};
    return history;
}

void alarm_history_free(struct alarm_history *history) {
    g_hash_table_unref(history->alarms);
    g_free(history);
}

static uint64_t key_of(const struct event *event) {
    return hash_text(event->source, event->alarm);
}

static bool note(const struct event *event, const char *output, void *context) {
    (void)output;
    const struct alarm_history *history = context;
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

static void refresh(struct alarm_history *history) {
    struct moment started = clock_now();
    spool_browse(history->directory, &(struct browse){.since = history->read_until,
                                                      .until = INT64_MAX,
                                                      .reasons = UINT32_MAX,
                                                      .visit = note,
                                                      .context = history,
                                                      .wants = is_alarm,
                                                      .only_rejected = true,
                                                      .with_marks = true});
    history->read_until = started.wall - SPOOL_DELAY;
    history->next_refresh = clock_monotonic() + REFRESH_INTERVAL;
}

bool alarm_history_outdates(struct alarm_history *history, const struct event *event) {
    if (!event->alarm)
        return false;
    if (clock_monotonic() >= history->next_refresh)
        refresh(history);
    uint64_t key = key_of(event);
    const struct alarm *alarm = g_hash_table_lookup(history->alarms, &key);
    return alarm && (event->severity == WEIR_CLEARED ? alarm->forwarded_raise : alarm->clear) >=
                        event->arrival.wall;
}
