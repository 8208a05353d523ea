#include "format/common/kinds.h"

#include "base/hash.h"
#include "format/rules/screen.h"
#include "scan/vector.h"

enum { CACHE_ENTRIES = 4096, NAME_SIZE = 216, LONGEST_TAG = 80 };

struct known_kind {
    uint64_t parts_hash;
    uint64_t id;
    struct rule_list rules;
    uint32_t name_size;
    uint32_t batch; /* in which it was last used; its events point at the name */
    char name[NAME_SIZE];
};

/* An event with free text, which waits for its skeleton. */
struct pending {
    struct event *event;
    uint64_t hash; /* of its tags */
    struct kind_parts parts;
};

enum { LARGEST_COPY = KIND_TAGS * LONGEST_TAG + SKELETON_REACH };

struct kinds {
    struct kind_finder finder; /* first */
    const struct scan *scan;
    const struct rules *rules;
    bool has_rules_for_any_kind;
    struct event_fields fields;
    const struct event *unread; /* whose fields the rules want, unless it was read last */
    struct pattern_scratch *scratch;
    struct batch *completed; /* until the next is begun */
    uint32_t batch;
    size_t pending_count;
    size_t screened_count;
    size_t copies_size;
    struct screen screen;
    struct skeleton skeletons[SKELETONS_AT_ONCE];
    struct known_kind cache[CACHE_ENTRIES + 1]; /* the last is for one whose place is in use */
    struct pending pending[BATCH_EVENTS + 1];
    char copies[BATCH_EVENTS * LARGEST_COPY + TEXT_PADDING];
};

static void find(struct kind_finder *finder, struct event *const *events, size_t count);

struct kinds *kinds_new(const struct rules *rules, struct event_fields fields) {
    struct kinds *kinds = g_new0(struct kinds, 1);
    kinds->finder.find = find;
    kinds->scan = scan_best();
    kinds->rules = rules;
    kinds->has_rules_for_any_kind = rules_apply_to_any_kind(rules);
    kinds->fields = fields;
    kinds->scratch = pattern_scratch_new();
    kinds->batch = 1;
    screen_init(&kinds->screen, rules);
    return kinds;
}

void kinds_free(struct kinds *kinds) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds->cache); i++)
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

static bool is_word_edge(char c) {
    return !c || c == '-' || c == ':';
}

/* Parts and words are cut by bytes, which can leave a piece of a UTF-8 character at either end. */
static void drop_split_characters(struct known_kind *kind) {
    for (char *at = kind->name; !g_utf8_validate(at, -1, (const char **)&at);) {
        char *end = at + 1;
        while ((*end & 0xc0) == 0x80)
            end++;
        bool starts_word = at == kind->name || is_word_edge(at[-1]);
        if (starts_word && is_word_edge(*end))
            *at++ = '?';
        else if (!starts_word && !is_word_edge(*end))
            at = end; /* the sender's own, in some other encoding */
        memmove(at, end, strlen(end) + 1);
        kind->name_size -= end - at;
    }
}

static void name(struct known_kind *kind, const struct kind_parts *parts, struct text skeleton) {
    kind->name_size = 0;
    for (size_t i = 0; i < parts->tag_count; i++)
        spell(kind, text_first(parts->tags[i], LONGEST_TAG), !i && parts->lower_first_tag);
    if (skeleton.size)
        spell(kind, text_first(skeleton, skeleton.size - (text_end(skeleton)[-1] == '-')), true);
    if (!kind->name_size)
        spell(kind, TEXT("-"), false);
    kind->name[kind->name_size] = '\0';
    kind->id = hash_text((struct text){kind->name, kind->name_size}, 0);
    drop_split_characters(kind); /* only now, since ids are stored */
}

static void learn(struct kinds *kinds, struct known_kind *kind, const struct kind_parts *parts,
                  struct text skeleton) {
    name(kind, parts, skeleton);
    g_free(kind->rules.indexes);
    kind->rules = rules_for_kind(kinds->rules, kind->name, kinds->scratch);
}

static struct text read_field(void *context, size_t field) {
    struct kinds *kinds = context;
    const struct field_reader *reader = &kinds->fields.reader;
    if (kinds->unread)
        kinds->fields.read_again(reader->context, g_steal_pointer(&kinds->unread));
    return reader->read(reader->context, field);
}

/* What a kind is made of. */
struct recipe {
    uint64_t hash;
    const struct kind_parts *parts;
    struct text skeleton;
};

G_GNUC_NO_INLINE static struct known_kind *meet(struct kinds *kinds, struct known_kind *kind,
                                                struct recipe recipe, struct event *event,
                                                struct batch *batch) {
    /* A kind may also take the place next to its own, so that two seldom drive each other out. */
    struct known_kind *other = &kinds->cache[(kind - kinds->cache) ^ 1];
    if (other->parts_hash == recipe.hash && other->name_size) {
        event->kind_name = (struct text){other->name, other->name_size};
        return other;
    }
    kind = other->batch < kind->batch ? other : kind;
    bool is_in_use = kind->batch == kinds->batch;
    kind = is_in_use ? &kinds->cache[CACHE_ENTRIES] : kind;
    if (kind->parts_hash != recipe.hash || !kind->name_size)
        learn(kinds, kind, recipe.parts, recipe.skeleton);
    kind->parts_hash = recipe.hash;
    struct text name = {kind->name, kind->name_size};
    event->kind_name = is_in_use ? batch_keep_name(batch, name) : name;
    return kind;
}

G_GNUC_NO_INLINE static void apply_rules(struct kinds *kinds, const struct known_kind *kind,
                                         const struct kind_parts *parts, struct event *event) {
    kinds->unread = parts->free_text.size ? event : NULL;
    rules_apply(kinds->rules, kind->rules, &(struct field_reader){read_field, kinds},
                kinds->scratch, event);
}

static inline uint64_t hash_tags(const struct kind_parts *parts) {
    uint64_t hash = 0;
    for (size_t i = 0; i < parts->tag_count; i++)
        hash = hash_text(parts->tags[i], hash);
    return hash;
}

static inline void describe(struct kinds *kinds, struct recipe recipe, struct event *event,
                            struct batch *batch) {
    struct known_kind *kind = &kinds->cache[(recipe.hash >> 40) % CACHE_ENTRIES];
    if (G_LIKELY(kind->parts_hash == recipe.hash && kind->name_size))
        event->kind_name = (struct text){kind->name, kind->name_size};
    else
        kind = meet(kinds, kind, recipe, event, batch);
    kind->batch = kinds->batch;
    event->kind = kind->id;
    if ((kind->rules.count || kinds->has_rules_for_any_kind) && !event->kind_finder)
        apply_rules(kinds, kind, recipe.parts, event);
    event->kind_finder = NULL;
}

/* For up to SKELETONS_AT_ONCE. In passes, so that no load waits for a store that was just made. */
__attribute__((flatten, noinline)) static void describe_texts(struct kinds *kinds,
                                                              struct event *const *events,
                                                              size_t count, struct batch *batch) {
    struct skeleton *skeletons = kinds->skeletons;
    const struct pending *pending[SKELETONS_AT_ONCE];
    uint64_t hashes[SKELETONS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        pending[i] = &kinds->pending[events[i]->kind_place];
        skeletons[i].text = pending[i]->parts.free_text;
        __builtin_prefetch(skeletons[i].text.data);
        __builtin_prefetch(skeletons[i].text.data + 64);
    }
    kinds->scan->skeletons(skeletons, count);
    for (size_t i = 0; i < count; i++)
        memset(skeletons[i].words + skeletons[i].size, 0, SKELETON_SIZE);
    for (size_t i = 0; i < count; i++) /* a fixed size hashes without branches */
        hashes[i] = pending[i]->hash ^ XXH3_64bits(skeletons[i].words, SKELETON_SIZE);
    for (size_t i = 0; i < count; i++) {
        struct text skeleton = {skeletons[i].words, skeletons[i].size};
        describe(kinds, (struct recipe){hashes[i], &pending[i]->parts, skeleton}, events[i], batch);
    }
}

static void find(struct kind_finder *finder, struct event *const *events, size_t count) {
    struct kinds *kinds = (struct kinds *)finder;
    struct event *wanted[SKELETONS_AT_ONCE];
    for (size_t i = 0; i < count;) {
        size_t wanted_count = 0;
        for (; i < count && wanted_count < SKELETONS_AT_ONCE; i++) {
            wanted[wanted_count] = events[i];
            wanted_count += events[i]->kind_finder != NULL;
        }
        describe_texts(kinds, wanted, wanted_count, kinds->completed);
    }
}

G_GNUC_NO_INLINE static void screen_tags(struct kinds *kinds, const struct pending *pending) {
    struct known_kind kind;
    name(&kind, &pending->parts, TEXT(""));
    screen_learn(&kinds->screen, pending->hash, kind.name, kinds->scratch);
}

/* An urgent event's kind may be its alarm's. */
static inline bool cannot_wait(struct kinds *kinds, const struct pending *pending) {
    if (kinds->screen.stops_all)
        return true;
    if (G_UNLIKELY(!screen_knows(&kinds->screen, pending->hash)))
        screen_tags(kinds, pending);
    return screen_stops(&kinds->screen, pending->hash) | (pending->event->severity > WEIR_MINOR);
}

/* Describes those of the latest events that a rule may match, and leaves the rest for `find`. */
HOT_LOOP static void screen_pending(struct kinds *kinds, struct batch *batch) {
    struct pending *pending = &kinds->pending[kinds->screened_count];
    size_t count = kinds->pending_count - kinds->screened_count;
    struct text texts[SKELETONS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        texts[i] = text_first(pending[i].parts.free_text, SKELETON_REACH);
    uint64_t cued =
        kinds->screen.stops_all ? 0 : kinds->scan->find_cues(&kinds->screen.cues, texts, count);
    struct event *wanted[SKELETONS_AT_ONCE];
    size_t wanted_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_wanted = (cued >> i & 1) | cannot_wait(kinds, &pending[i]);
        wanted[wanted_count] = pending[i].event;
        wanted_count += is_wanted;
        pending[i].event->kind_finder = is_wanted ? NULL : &kinds->finder;
    }
    describe_texts(kinds, wanted, wanted_count, batch);
    kinds->screened_count = kinds->pending_count;
}

static inline void begin_batch_if_due(struct kinds *kinds) {
    if (G_UNLIKELY(kinds->completed)) {
        kinds->completed = NULL;
        kinds->pending_count = kinds->screened_count = kinds->copies_size = 0;
        kinds->batch++;
    }
}

struct kind_parts *kinds_begin(struct kinds *kinds) {
    begin_batch_if_due(kinds);
    struct kind_parts *parts = &kinds->pending[kinds->pending_count].parts;
    parts->free_text.size = parts->tag_count = 0;
    parts->lower_first_tag = parts->is_fleeting = false;
    return parts;
}

static char *move_to(char *room, struct text *text, size_t most) {
    *text = text_first(*text, most);
    text->data = memcpy(room, text->data, text->size);
    return room + text->size;
}

G_GNUC_NO_INLINE static void keep_texts(struct kinds *kinds, struct kind_parts *parts) {
    char *room = move_to(kinds->copies + kinds->copies_size, &parts->free_text, SKELETON_REACH);
    for (size_t i = 0; i < parts->tag_count; i++)
        room = move_to(room, &parts->tags[i], LONGEST_TAG);
    kinds->copies_size = room - kinds->copies;
}

G_GNUC_NO_INLINE static void describe_by_tags(struct kinds *kinds, const struct kind_parts *parts,
                                              struct event *event, struct batch *batch) {
    describe(kinds, (struct recipe){hash_tags(parts), parts, TEXT("")}, event, batch);
}

/* A packet of another protocol has no words, and may begin with a secret, as a trap does with its
 * community. */
G_GNUC_NO_INLINE static void hide_if_binary(const struct event *event, struct kind_parts *parts) {
    struct text start = text_first(event->payload, 8);
    for (size_t i = 0; i < start.size; i++)
        if ((unsigned char)start.data[i] < '\a')
            *parts = (struct kind_parts){1, .free_text = TEXT(""), .tags = {TEXT("binary")}};
}

inline void kinds_describe(struct kinds *kinds, struct event *event, struct batch *batch) {
    struct pending *pending = &kinds->pending[kinds->pending_count];
    struct kind_parts *parts = &pending->parts;
    pending->event = event;
    if (G_UNLIKELY(event->flags & EVENT_UNPARSED))
        hide_if_binary(event, parts);
    if (!parts->free_text.size) {
        describe_by_tags(kinds, parts, event, batch);
        return;
    }
    if (G_UNLIKELY(parts->is_fleeting))
        keep_texts(kinds, parts);
    pending->hash = hash_tags(parts);
    event->kind_place = kinds->pending_count++;
    if (kinds->pending_count - kinds->screened_count == SKELETONS_AT_ONCE)
        screen_pending(kinds, batch);
}

/* A fixed size hashes without branches. The hash need not be that of hash_tags. */
static inline uint64_t hash_padded_tag(struct text tag) {
    static const uint64_t masks[4] = {UINT64_MAX, UINT64_MAX};
    uint64_t words[2], kept[2];
    if (G_UNLIKELY(tag.size > sizeof words))
        return hash_text(tag, 0);
    memcpy(words, tag.data, sizeof words);
    memcpy(kept, (const char *)masks + sizeof words - tag.size, sizeof kept);
    words[0] &= kept[0];
    words[1] &= kept[1];
    return hash_text((struct text){(const char *)words, sizeof words}, tag.size);
}

HOT_LOOP static void add_texts(struct kinds *kinds, struct event *events,
                               const struct tagged_text *texts, uint64_t chosen) {
    size_t place = kinds->pending_count;
    for (; chosen; chosen &= chosen - 1, place++) {
        struct tagged_text text = texts[lowest_bit(chosen)];
        struct pending *pending = &kinds->pending[place];
        pending->event = &events[lowest_bit(chosen)];
        pending->hash = hash_padded_tag(text.tag);
        pending->parts.tag_count = text.tag.size > 0;
        pending->parts.lower_first_tag = false;
        pending->parts.free_text = text.text;
        pending->parts.tags[0] = text.tag;
        pending->event->kind_place = place;
    }
    kinds->pending_count = place;
}

void kinds_describe_texts(struct kinds *kinds, struct event *events,
                          const struct tagged_text *texts, uint64_t chosen, struct batch *batch) {
    begin_batch_if_due(kinds);
    size_t count = __builtin_popcountll(chosen);
    if (kinds->pending_count - kinds->screened_count + count > SKELETONS_AT_ONCE)
        screen_pending(kinds, batch);
    add_texts(kinds, events, texts, chosen);
    if (kinds->pending_count - kinds->screened_count > SKELETONS_AT_ONCE / 2)
        screen_pending(kinds, batch);
}

void kinds_complete(struct kinds *kinds, struct batch *batch) {
    screen_pending(kinds, batch);
    kinds->completed = batch;
}
