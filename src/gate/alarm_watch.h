/* Which alarms have changed since a replay last read the spool, which lags behind the verdicts.
 * It is on only while alarms are being replayed. Needs the gate's lock. */
#pragma once

#include "base/event.h"

/* Off when zeroed. */
struct alarm_watch {
    GHashTable *changes; /* NULL while it is off */
    uint64_t secret;
    weir_time last_asked;
};

static inline bool alarm_watch_is_on(const struct alarm_watch *watch) {
    return watch->changes;
}

/* For any event that has been forwarded or rejected. */
void alarm_watch_note(struct alarm_watch *watch, const struct event *event, bool is_forwarded);

/* False if one of the events may undo a change, or changes may have been missed. The watch then
 * starts anew, so the replay must read the spool again. */
bool alarm_watch_allows(struct alarm_watch *watch, const struct event *events, size_t count,
                        weir_time now);

/* Turns it off if no replay has asked for a while. */
void alarm_watch_tick(struct alarm_watch *watch, weir_time now);
void alarm_watch_stop(struct alarm_watch *watch);
