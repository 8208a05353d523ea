/* When each alarm in a spool was last raised and cleared, so that a replay undoes neither. */
#pragma once

#include "base/event.h"

struct alarm_history;

struct alarm_history *alarm_history_new(const char *pipeline_directory);
void alarm_history_free(struct alarm_history *history);

/* Whether the event is a raise that was cleared later, or a clear whose alarm was raised and
 * forwarded later. */
bool alarm_history_outdates(struct alarm_history *history, const struct event *event);

/* Has the next question read what the spool has gained. */
void alarm_history_expire(struct alarm_history *history);
