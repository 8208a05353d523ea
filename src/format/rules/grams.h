/* Narrows many literal texts down to the few that an event may contain, in one pass over it, by
 * four bytes of each. Letter case is ignored. */
#pragma once

#include "base/text.h"

enum { GRAM_SIZE = 4 };

struct grams;

struct grams *grams_new(void);
void grams_free(struct grams *grams);

/* `literal` has at least GRAM_SIZE bytes. */
void grams_add(struct grams *grams, struct text literal, uint32_t rule);

/* Sets the bit of each rule whose literal may be in the text. */
void grams_mark(const struct grams *grams, struct text text, uint64_t *rule_bits);
