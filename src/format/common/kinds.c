#include "format/common/kinds.h"

#include "base/hash.h"

enum { CACHE_ENTRIES = 4096, NAME_SIZE = 216, LONGEST_TAG = 80, STRIDE = 64 };

struct known_kind {
    uint64_t parts_hash;
    uint64_t id;
    struct rule_list rules;
    size_t name_size;
    char name[NAME_SIZE];
};

struct kinds {
    const struct scan *scan;
    const struct rules *rules;
    bool has_rules_for_any_kind;
    struct pattern_scratch *scratch;
    struct known_kind cache[CACHE_ENTRIES];
    char padding[STRIDE];
};

struct kinds *kinds_new(const struct rules *rules) {
    struct kinds *kinds = g_new0(struct kinds, 1);
    kinds->scan = scan_best();
    kinds->rules = rules;
    kinds->has_rules_for_any_kind = rules_apply_to_any_kind(rules);
    kinds->scratch = pattern_scratch_new();
    return kinds;
}

void kinds_free(struct kinds *kinds) {
    for (size_t i = 0; i < CACHE_ENTRIES; i++)
        g_free(kinds->cache[i].rules.indexes);
    pattern_scratch_free(kinds->scratch);
    g_free(kinds);
}

static void spell(struct known_kind *kind, struct text part, bool lower) {
    if (kind->name_size && kind->name_size < NAME_SIZE - 1)
        kind->name[kind->name_size++] = ':';
    part = text_first(part, NAME_SIZE - 1 - kind->name_size);
    char *out = kind->name + kind->name_size;
    for (size_t i = 0; i < part.size; i++) {
        char c = part.data[i];
        out[i] = (char)((unsigned char)c < ' ' ? '?' : lower && is_upper(c) ? c | 0x20 : c);
    }
    kind->name_size += part.size;
}

static void learn(struct kinds *kinds, struct known_kind *kind, const struct kind_parts *parts,
                  struct text skeleton) {
    kind->name_size = 0;
    for (size_t i = 0; i < parts->tag_count; i++)
        spell(kind, text_first(parts->tags[i], LONGEST_TAG), !i && parts->lower_first_tag);
    if (skeleton.size)
        spell(kind, text_first(skeleton, skeleton.size - (text_end(skeleton)[-1] == '-')), true);
    if (!kind->name_size)
        spell(kind, TEXT("-"), false);
    kind->name[kind->name_size] = '\0';
    kind->id = hash_text((struct text){kind->name, kind->name_size}, 0);
    g_free(kind->rules.indexes);
    kind->rules = rules_for_kind(kinds->rules, kind->name, kinds->scratch);
}

static const struct known_kind *resolve(struct kinds *kinds, const struct kind_parts *parts) {
    char words[SKELETON_ROOM];
    struct text skeleton = {words, 0};
    uint64_t hash = 0;
    for (size_t i = 0; i < parts->tag_count; i++)
        hash = hash_text(parts->tags[i], hash);
    if (parts->free_text.size) {
        skeleton.size = kinds->scan->skeleton(parts->free_text, words);
        memset(words + skeleton.size, 0, SKELETON_SIZE);
        hash ^= XXH3_64bits(words, SKELETON_SIZE); /* a fixed size hashes without branches */
    }

    struct known_kind *kind = &kinds->cache[(hash >> 40) % CACHE_ENTRIES];
    if (G_UNLIKELY(kind->parts_hash != hash || !kind->name_size)) {
        kind->parts_hash = hash;
        learn(kinds, kind, parts, skeleton);
    }
    return kind;
}

/* The cache may change within a batch, so the event gets a copy, made in whole strides. */
static struct text copy_name(const struct known_kind *kind, struct batch *batch) {
    char *copy = batch_text(batch, kind->name_size + 1);
    for (size_t done = 0; done <= kind->name_size; done += STRIDE)
        memcpy(copy + done, (const char *)kind + offsetof(struct known_kind, name) + done, STRIDE);
    return (struct text){copy, kind->name_size};
}

void kinds_describe(struct kinds *kinds, const struct kind_parts *parts,
                    const struct field_reader *fields, struct event *event, struct batch *batch) {
    const struct known_kind *kind = resolve(kinds, parts);
    event->kind = kind->id;
    event->kind_name = copy_name(kind, batch);
    if (kind->rules.count || kinds->has_rules_for_any_kind)
        rules_apply(kinds->rules, kind->rules, fields, kinds->scratch, event);
}
