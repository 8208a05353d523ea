#include "gate/alarm_watch.h"

#include "base/hash.h"

enum { MOST_CHANGES = 250000 };

static const weir_time LONGEST_UNASKED = 10 * WEIR_SECOND;

static void *key_of(const struct alarm_watch *watch, const struct event *event, bool is_clear) {
    return GSIZE_TO_POINTER(hash_text(event->source, watch->secret + event->alarm) ^ is_clear);
}

void alarm_watch_stop(struct alarm_watch *watch) {
    g_clear_pointer(&watch->changes, g_hash_table_unref);
}

void alarm_watch_note(struct alarm_watch *watch, const struct event *event, bool is_forwarded) {
    bool is_clear = event->severity == WEIR_CLEARED;
    if (!alarm_watch_is_on(watch) || !event->alarm || !(is_clear || is_forwarded))
        return;
    g_hash_table_add(watch->changes, key_of(watch, event, is_clear));
    if (g_hash_table_size(watch->changes) > MOST_CHANGES)
        alarm_watch_stop(watch);
}

static bool may_undo(const struct alarm_watch *watch, const struct event *event) {
    bool is_raise = event->severity != WEIR_CLEARED;
    return !alarm_watch_is_on(watch) ||
           g_hash_table_contains(watch->changes, key_of(watch, event, is_raise));
}

bool alarm_watch_allows(struct alarm_watch *watch, const struct event *events, size_t count,
                        weir_time now) {
    for (const struct event *event = events; event < events + count; event++) {
        if (!event->alarm)
            continue;
        watch->last_asked = now;
        if (may_undo(watch, event)) {
            alarm_watch_stop(watch);
            *watch = (struct alarm_watch){g_hash_table_new(NULL, NULL), hash_new_secret(), now};
            return false;
        }
    }
    return true;
}

void alarm_watch_tick(struct alarm_watch *watch, weir_time now) {
    if (now - watch->last_asked > LONGEST_UNASKED)
        alarm_watch_stop(watch);
}
