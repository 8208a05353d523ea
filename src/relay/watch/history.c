#include "relay/watch/history.h"

#include "gate/series.h"

#include <pthread.h>

static const struct {
    int step;
    int seconds;
} SCALES[] = {{1, 900}, {5, 3600}, {60, HISTORY_SECONDS}};

enum { SCALE_COUNT = G_N_ELEMENTS(SCALES) };

struct history {
    /* Guards the rest. It is taken under the gate's lock, so readers only copy while they hold it.
     */
    pthread_mutex_t lock;
    struct series *series[SCALE_COUNT];
    GQueue storms;
};

struct history *history_new(weir_time now) {
    struct history *history = g_new0(struct history, 1);
    pthread_mutex_init(&history->lock, NULL);
    for (size_t i = 0; i < SCALE_COUNT; i++)
        history->series[i] = series_new(now, SCALES[i].step * WEIR_SECOND,
                                        SCALES[i].seconds / SCALES[i].step, SERIES_FORGETS);
    return history;
}

void history_free(struct history *history) {
    for (size_t i = 0; i < SCALE_COUNT; i++)
        series_free(history->series[i]);
    g_queue_clear_full(&history->storms, g_free);
    g_free(history);
}

void history_follow(struct history *history, weir_time now, const struct tally *tally) {
    pthread_mutex_lock(&history->lock);
    for (size_t i = 0; i < SCALE_COUNT; i++)
        series_follow(history->series[i], now, tally);
    pthread_mutex_unlock(&history->lock);
}

void history_add_storm(struct history *history, const struct weir_storm *storm) {
    pthread_mutex_lock(&history->lock);
    if (history->storms.length == PAST_STORMS)
        g_free(g_queue_pop_tail(&history->storms));
    g_queue_push_head(&history->storms, g_memdup2(storm, sizeof *storm));
    pthread_mutex_unlock(&history->lock);
}

json_t *history_rates(struct history *history, double seconds) {
    size_t scale = 0;
    while (scale + 1 < SCALE_COUNT && seconds > SCALES[scale].seconds)
        scale++;
    pthread_mutex_lock(&history->lock);
    struct series *copy = series_copy(history->series[scale]);
    pthread_mutex_unlock(&history->lock);
    json_t *rates = series_json(copy, clock_now(), seconds);
    series_free(copy);
    return rates;
}

GArray *history_storms(struct history *history) {
    GArray *storms = g_array_sized_new(FALSE, FALSE, sizeof(struct weir_storm), PAST_STORMS);
    pthread_mutex_lock(&history->lock);
    for (const GList *link = history->storms.head; link; link = link->next)
        g_array_append_vals(storms, link->data, 1);
    pthread_mutex_unlock(&history->lock);
    return storms;
}
