#include "format/rules/grams.h"

enum { SLOT_BITS = 16 };

struct grams {
    uint64_t taken[(1 << SLOT_BITS) / 64];
    GHashTable *rules; /* from a slot to a GArray of rules */
};

static uint32_t slot_of(const char *at) {
    uint32_t gram;
    memcpy(&gram, at, sizeof gram);
    return (gram | 0x20202020U) * 0x9e3779b1U >> (32 - SLOT_BITS);
}

struct grams *grams_new(void) {
    struct grams *grams = g_new0(struct grams, 1);
    grams->rules = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return grams;
}

void grams_free(struct grams *grams) {
    if (grams)
        g_hash_table_unref(grams->rules);
    g_free(grams);
}

static GArray *rules_in(const struct grams *grams, uint32_t slot) {
    return g_hash_table_lookup(grams->rules, GUINT_TO_POINTER(slot));
}

static size_t crowd_in(const struct grams *grams, uint32_t slot) {
    const GArray *rules = rules_in(grams, slot);
    return rules ? rules->len : 0;
}

/* Literals often share their start, so each takes the four bytes that the fewest others have. */
void grams_add(struct grams *grams, struct text literal, uint32_t rule) {
    uint32_t slot = slot_of(literal.data);
    for (size_t at = 1; at + GRAM_SIZE <= literal.size; at++)
        if (crowd_in(grams, slot_of(literal.data + at)) < crowd_in(grams, slot))
            slot = slot_of(literal.data + at);
    if (!rules_in(grams, slot))
        g_hash_table_insert(grams->rules, GUINT_TO_POINTER(slot),
                            g_array_new(FALSE, FALSE, sizeof rule));
    g_array_append_val(rules_in(grams, slot), rule);
    grams->taken[slot / 64] |= UINT64_C(1) << slot % 64;
}

void grams_mark(const struct grams *grams, struct text text, uint64_t *rule_bits) {
    for (size_t at = 0; at + GRAM_SIZE <= text.size; at++) {
        uint32_t slot = slot_of(text.data + at);
        if (G_LIKELY(!(grams->taken[slot / 64] >> slot % 64 & 1)))
            continue;
        const GArray *rules = rules_in(grams, slot);
        for (size_t i = 0; i < rules->len; i++) {
            uint32_t rule = g_array_index(rules, uint32_t, i);
            rule_bits[rule / 64] |= UINT64_C(1) << rule % 64;
        }
    }
}
