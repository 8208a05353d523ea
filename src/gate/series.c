#include "gate/series.h"

#include <math.h>

struct amount {
    double offered;
    double forwarded;
};

struct series {
    enum series_policy policy;
    weir_time start;
    weir_time step;
    weir_time end;
    struct amount so_far;
    size_t capacity; /* even */
    struct amount steps[];
};

static size_t size_for(size_t capacity) {
    return sizeof(struct series) + capacity * sizeof(struct amount);
}

struct series *series_new(weir_time start, weir_time step, size_t most_steps,
                          enum series_policy policy) {
    size_t capacity = most_steps + most_steps % 2;
    struct series *series = g_malloc0(size_for(capacity));
    *series = (struct series){policy, start, step, start, .capacity = capacity};
    return series;
}

struct series *series_copy(const struct series *series) {
    return g_memdup2(series, size_for(series->capacity));
}

void series_free(struct series *series) {
    g_free(series);
}

static size_t place_of(const struct series *series, weir_time time) {
    return (size_t)((MAX(time, series->start) - series->start) / series->step);
}

static void clear_from(struct series *series, size_t first) {
    memset(series->steps + first, 0, (series->capacity - first) * sizeof *series->steps);
}

static void coarsen(struct series *series) {
    struct amount *steps = series->steps;
    for (size_t i = 0; i < series->capacity / 2; i++)
        steps[i] = (struct amount){steps[2 * i].offered + steps[2 * i + 1].offered,
                                   steps[2 * i].forwarded + steps[2 * i + 1].forwarded};
    clear_from(series, series->capacity / 2);
    series->step *= 2;
}

static void forget(struct series *series, size_t count) {
    size_t kept = series->capacity - MIN(count, series->capacity);
    memmove(series->steps, series->steps + series->capacity - kept, kept * sizeof *series->steps);
    clear_from(series, kept);
    series->start += (weir_time)count * series->step;
}

static void make_room(struct series *series, weir_time time) {
    while (place_of(series, time) >= series->capacity) {
        if (series->policy == SERIES_COARSENS)
            coarsen(series);
        else
            forget(series, place_of(series, time) - series->capacity + 1);
    }
}

/* How much of a step lies between two times. */
static weir_time overlap(const struct series *series, size_t place, weir_time from, weir_time to) {
    weir_time begins = series->start + (weir_time)place * series->step;
    return MIN(to, begins + series->step) - MAX(from, begins);
}

void series_follow(struct series *series, weir_time now, const struct tally *tally) {
    uint64_t received = tally_received(tally);
    struct amount total = {(double)received, (double)(received - tally_suppressed(tally))};
    weir_time from = series->end;
    now = MAX(now, from + 1);
    make_room(series, now - 1);
    for (size_t i = place_of(series, from); i <= place_of(series, now - 1); i++) {
        double share = (double)overlap(series, i, from, now) / (double)(now - from);
        series->steps[i].offered += share * (total.offered - series->so_far.offered);
        series->steps[i].forwarded += share * (total.forwarded - series->so_far.forwarded);
    }
    series->so_far = total;
    series->end = now;
}

json_t *series_json(const struct series *series, struct moment now, double seconds) {
    size_t count = series->end > series->start ? place_of(series, series->end - 1) + 1 : 0;
    double wanted = ceil(seconds / in_seconds(series->step));
    size_t first = wanted < (double)count ? count - (size_t)wanted : 0;
    json_t *offered = json_array();
    json_t *forwarded = json_array();
    for (size_t i = first; i < count; i++) {
        double length = in_seconds(overlap(series, i, series->start, series->end));
        json_array_append_new(offered, json_from_rate(series->steps[i].offered / length));
        json_array_append_new(forwarded, json_from_rate(series->steps[i].forwarded / length));
    }
    weir_time start = series->start + (weir_time)first * series->step;
    return json_pack("{so sf so so}", "start", json_from_time(now.wall - now.monotonic + start),
                     "step", in_seconds(series->step), "offered", offered, "forwarded", forwarded);
}
