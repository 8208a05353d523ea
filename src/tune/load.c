#include "tune/load.h"

#include "tune/meter.h"

#include <glib.h>

enum { MOST_SURPLUSES = 2000000, CROWD_RUN_UP_SECONDS = 10 };

/* The budget begins to favour quiet sources once a quarter of its burst is spent. */
static const double BURSTS_IN_BUDGET = 4.2;

struct second {
    int64_t time;
    uint32_t honest;
    uint32_t stormy : 31;
    uint32_t has_crowd : 1;
};

/* One second of a storm, of which the source's quota may let less pass. */
struct surplus {
    const struct weir_limit *quota;
    uint32_t slot;
    uint32_t count;
};

struct load {
    GArray *seconds;
    GArray *surpluses;
};

struct load *load_new(void) {
    struct load *load = g_new(struct load, 1);
    load->seconds = g_array_new(FALSE, FALSE, sizeof(struct second));
    load->surpluses = g_array_new(FALSE, FALSE, sizeof(struct surplus));
    return load;
}

void load_free(struct load *load) {
    g_array_unref(load->seconds);
    g_array_unref(load->surpluses);
    g_free(load);
}

static struct second *second_at(const struct load *load, size_t slot) {
    return &g_array_index(load->seconds, struct second, slot);
}

uint32_t load_slot(struct load *load, int64_t second) {
    if (!load->seconds->len || second > load_second(load, load->seconds->len - 1))
        g_array_append_vals(load->seconds, &(struct second){.time = second}, 1);
    return load->seconds->len - 1;
}

int64_t load_second(const struct load *load, uint32_t slot) {
    return second_at(load, slot)->time;
}

void load_add(struct load *load, uint32_t slot, uint32_t count) {
    second_at(load, slot)->honest += count;
}

void load_add_storm(struct load *load, uint32_t slot, uint32_t count,
                    const struct weir_limit *quota) {
    if (count > LEAST_RATE && load->surpluses->len < MOST_SURPLUSES)
        g_array_append_vals(load->surpluses, &(struct surplus){quota, slot, count}, 1);
    else
        second_at(load, slot)->stormy += count;
}

void load_note_crowd(struct load *load) {
    second_at(load, load->seconds->len - 1)->has_crowd = true;
}

static int by_source_then_time(const void *left, const void *right) {
    const struct surplus *a = left;
    const struct surplus *b = right;
    if (a->quota != b->quota)
        return (uintptr_t)a->quota < (uintptr_t)b->quota ? -1 : 1;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

static void apply_quotas_to_storms(struct load *load) {
    g_array_sort(load->surpluses, by_source_then_time);
    const struct surplus *all = (const struct surplus *)load->surpluses->data;
    double spent = 0;
    for (size_t i = 0; i < load->surpluses->len; i++) {
        const struct weir_limit *quota = all[i].quota;
        struct second *second = second_at(load, all[i].slot);
        if (i && quota == all[i - 1].quota)
            spent -= quota->rate * (double)(second->time - load_second(load, all[i - 1].slot));
        else
            spent = 0;
        spent = MAX(spent, 0);
        double room = quota->rate > 0 ? quota->burst + quota->rate - spent : all[i].count;
        uint32_t passing = (uint32_t)MIN(room, all[i].count);
        second->stormy += passing;
        spent += passing;
    }
}

static void leave_out_crowds(struct load *load) {
    int64_t crowd_began = INT64_MAX;
    for (size_t slot = load->seconds->len; slot-- > 0;) {
        struct second *second = second_at(load, slot);
        if (second->has_crowd)
            crowd_began = second->time - CROWD_RUN_UP_SECONDS;
        if (second->time >= crowd_began) {
            second->stormy += second->honest;
            second->honest = 0;
        }
    }
}

static void find_busiest_period(const struct load *load, struct budget_advice *advice) {
    int64_t recorded = load_second(load, load->seconds->len - 1) - load_second(load, 0) + 1;
    double period = (double)MIN(recorded, BUSY_PERIOD_SECONDS);
    uint64_t sum = 0;
    for (size_t first = 0, last = 0; last < load->seconds->len; last++) {
        sum += second_at(load, last)->honest;
        while (load_second(load, first) <= load_second(load, last) - BUSY_PERIOD_SECONDS)
            sum -= second_at(load, first++)->honest;
        if ((double)sum / period > advice->busiest_rate) {
            advice->busiest_rate = (double)sum / period;
            advice->busiest_second = load_second(load, first);
        }
    }
}

/* Storms count here: what passes of them must not cost the other sources anything. */
static double deepest_burst(const struct load *load, double rate) {
    struct bucket_depth depth = {0};
    for (size_t slot = 0; slot < load->seconds->len; slot++) {
        const struct second *second = second_at(load, slot);
        int64_t silence = slot ? second->time - load_second(load, slot - 1) - 1 : 0;
        depth_add(&depth, (float)rate, (float)silence, (float)(second->honest + second->stormy));
    }
    return depth.peak;
}

struct budget_advice load_budget(struct load *load) {
    struct budget_advice advice = {0};
    apply_quotas_to_storms(load);
    leave_out_crowds(load);
    if (load->seconds->len)
        find_busiest_period(load, &advice);
    double rate = advice.limit.rate = round_up(HEADROOM * advice.busiest_rate);
    advice.limit.burst = round_up(MAX(BURSTS_IN_BUDGET * deepest_burst(load, rate), LEAST_BURST));
    return advice;
}
