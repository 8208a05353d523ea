/* What all sources together sent in each second, and the budget that follows from it. */
#pragma once

#include <weir.h>

enum { BUSY_PERIOD_SECONDS = 10 };

struct load;

struct load *load_new(void);
void load_free(struct load *load);

/* Each second that has traffic gets the next slot. Time never runs backwards. */
uint32_t load_slot(struct load *load, int64_t second);
int64_t load_second(const struct load *load, uint32_t slot);

void load_add(struct load *load, uint32_t slot, uint32_t count);
/* What the learned limits let pass of a storm. `quota` is its source's, and is read only by
 * load_budget; a rate of 0 is none. */
void load_add_storm(struct load *load, uint32_t slot, uint32_t count,
                    const struct weir_limit *quota);
/* In the latest second many sources flooded together, each looking honest. */
void load_note_crowd(struct load *load);

struct budget_advice {
    struct weir_limit limit;
    double busiest_rate; /* 0 if nothing was honest */
    int64_t busiest_second;
};

/* Call once, at the end. */
struct budget_advice load_budget(struct load *load);
