/* A pipeline's recent past, in bounded memory: its rates, and the storms that have ended. For any
 * thread. */
#pragma once

#include "gate/gate.h"

enum { HISTORY_SECONDS = 86400, PAST_STORMS = 100 };

struct history;

struct history *history_new(weir_time now);
void history_free(struct history *history);

void history_follow(struct history *history, weir_time now, const struct tally *tally);
void history_add_storm(struct history *history, const struct weir_storm *storm);

/* As series_json, in the finest steps that cover `seconds`. */
json_t *history_rates(struct history *history, double seconds);

/* Of struct weir_storm, the latest first. */
GArray *history_storms(struct history *history);
