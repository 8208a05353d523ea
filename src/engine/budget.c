#include "engine/budget.h"

#include "engine/arithmetic.h"
#include "engine/policy.h"

/* Strangers and surging sources leave this much to those that behave as usual. */
static const double KEPT_FOR_REGULARS = 0.25;
static const weir_time SHEDDING_LINGERS = 10 * WEIR_SECOND;

static void refill(struct budget *budget, weir_time now) {
    weir_time elapsed = now - budget->refilled;
    if (elapsed <= 0)
        return;
    float fading = decay(seconds(elapsed) / HEAT_SECONDS);
    budget->spent = limit_refill(&budget->limit, budget->spent, elapsed);
    budget->use *= fading;
    budget->strangers_use *= fading;
    budget->refilled = now;
}

static bool is_within_share(const struct budget *budget, double use, bool suspect, double cost) {
    double left = 1 - budget->spent / budget->limit.burst - (suspect ? KEPT_FOR_REGULARS : 0);
    return limit_has_room(&budget->limit, budget->spent, cost) &&
           use <= 2 * left * (budget->use + cost);
}

bool budget_take(struct budget *budget, struct heat *heat, struct source *source, bool surging,
                 double cost, weir_time now) {
    refill(budget, now);
    double use = source->budget_use;
    float *neighbours_use = NULL;
    if (source_is_stranger(source)) {
        /* A fresh key has used nothing, so it also answers for its neighbours and its like. */
        neighbours_use = heat_of(heat, combine(0, source->neighbourhood), now);
        use = (use + *neighbours_use + budget->strangers_use) / 3;
    }
    /* One long step of fading leaves more than many short ones, but no part exceeds the whole. */
    if (use > budget->use)
        use = budget->use;
    if (!is_within_share(budget, use, surging || neighbours_use, cost)) {
        budget->last_shed = now;
        budget->has_shed = true;
        return false;
    }
    budget->spent += cost;
    budget->use += cost;
    source->budget_use += (float)cost;
    if (neighbours_use) {
        *neighbours_use += (float)cost;
        budget->strangers_use += cost;
    }
    return true;
}

bool budget_is_shedding(const struct budget *budget, weir_time now) {
    return budget->has_shed && now - budget->last_shed < SHEDDING_LINGERS;
}
