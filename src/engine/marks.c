#include "engine/engine.h"

#include <string.h>

enum { FIRST_SAMPLES = 24, SAMPLES = 128, MOST_COMMON_VALUES = COMMON_PLACES / 2 };

/* A value is common from this part of the sample, and of its field's commonest value. */
enum { PART_OF_SAMPLE = 20, PART_OF_COMMONEST = 3, LEAST_VOTES = 3 };

/* The part of the sample that a field's common values must fill. */
static const float TO_BECOME_MARK = 0.55F;
static const float TO_STAY_MARK = 0.4F;

static const weir_time ROUND_PAUSE = WEIR_SECOND / 2;
static const weir_time ABANDONED = 10 * WEIR_SECOND;

void reading_take(const struct weir *engine, const struct query *query, struct reading *reading) {
    if (reading->is_read)
        return;
    const struct weir_event *event = query->event;
    size_t count =
        engine->read_fields ? engine->read_fields(event, reading->fields, NULL, query->context) : 0;
    reading->fields[count] =
        (struct weir_field){.value = 2U * (event->severity + 8U * event->debug)};
    reading->count = count + 1;
    reading->is_read = true;
}

/* ---- Which flood has a signature ---- */

static struct signature *signature_in(struct weir *engine, const struct signature_set *set,
                                      size_t slot) {
    struct signature *signature = &engine->signatures[set->places[slot]];
    return set->keys[slot] && signature->key == set->keys[slot] ? signature : NULL;
}

static bool is_abandoned(const struct signature *signature, weir_time now) {
    return !signature->key || now - signature->last_used > ABANDONED;
}

/* A flood takes the place of a far lighter one of its own storm, and never another storm's. */
static struct signature *claim(struct weir *engine, struct signature_set *set, uint64_t key,
                               float heat) {
    weir_time now = engine_shared_time(engine);
    for (size_t slot = 0; slot < SIGNATURES_IN_STORM; slot++) {
        struct signature *signature = signature_in(engine, set, slot);
        if (!signature) {
            set->places[slot] = engine->signature_cursor++ % SIGNATURES;
            signature = &engine->signatures[set->places[slot]];
            if (!is_abandoned(signature, now))
                return NULL;
        } else if (!is_abandoned(signature, now) && heat < 4 * signature->heat) {
            continue;
        }
        memset(signature, 0, sizeof *signature);
        signature->key = set->keys[slot] = key;
        return signature;
    }
    return NULL;
}

static struct signature *find(struct weir *engine, const struct signature_set *set, uint64_t key) {
    for (size_t slot = 0; slot < SIGNATURES_IN_STORM; slot++)
        if (set->keys[slot] == key && signature_in(engine, set, slot))
            return signature_in(engine, set, slot);
    return NULL;
}

static struct signature *signature_for(struct weir *engine, struct signature_set *set, uint64_t key,
                                       float heat) {
    struct signature *signature = find(engine, set, key);
    return signature ? signature : claim(engine, set, key, heat);
}

/* ---- Learning ---- */

/* Misra and Gries's vote, in which values that never recur cancel each other. */
static void vote(struct signature *signature, const struct weir_field *field) {
    uint32_t value = field_identity(field);
    struct vote *set = &signature->votes[(size_t)(value >> 8) % VOTE_SETS * VOTE_WAYS];
    struct vote *vacant = NULL;
    for (struct vote *way = set; way < set + VOTE_WAYS; way++) {
        if (way->count && way->value == value) {
            way->count++;
            return;
        }
        vacant = way->count ? vacant : way;
    }
    if (vacant)
        *vacant = (struct vote){value, field->key, 1};
    for (size_t way = 0; !vacant && way < VOTE_WAYS; way++)
        set[way].count--;
}

static size_t place_of(const struct signature *signature, uint32_t value) {
    size_t place = (value >> 16) % COMMON_PLACES;
    while (signature->common_values[place] && signature->common_values[place] != value)
        place = (place + 1) % COMMON_PLACES;
    return place;
}

/* Moves the frequent values to the front of the votes, and returns how many they are. */
static size_t gather_frequent(struct signature *signature) {
    size_t count = 0;
    for (size_t i = 0; i < (size_t)VOTE_SETS * VOTE_WAYS && count < MOST_COMMON_VALUES; i++) {
        uint32_t votes = signature->votes[i].count;
        if (votes >= LEAST_VOTES && votes * PART_OF_SAMPLE >= signature->samples)
            signature->votes[count++] = signature->votes[i];
    }
    return count;
}

/* Moves the votes for the first one's field to the front, and returns how many they are. */
static size_t gather_field(struct vote *votes, size_t count) {
    size_t gathered = 1;
    for (size_t i = 1; i < count; i++) {
        struct vote found = votes[i];
        if (found.key != votes->key)
            continue;
        votes[i] = votes[gathered];
        votes[gathered++] = found;
    }
    return gathered;
}

static void consider_field(struct signature *signature, const struct vote *votes, size_t count,
                           const struct mark *before) {
    uint32_t most = 0;
    uint32_t filled = 0;
    for (size_t i = 0; i < count; i++)
        most = votes[i].count > most ? votes[i].count : most;
    for (size_t i = 0; i < count; i++)
        filled += votes[i].count * PART_OF_COMMONEST >= most ? votes[i].count : 0;
    if ((float)filled < (before ? TO_STAY_MARK : TO_BECOME_MARK) * (float)signature->samples)
        return;
    struct mark *mark = &signature->marks[signature->mark_count];
    *mark = (struct mark){votes->key, before ? before->differing - before->differing / 4 : 0, 0,
                          before && before->is_address};
    for (size_t i = 0; i < count; i++) {
        if (votes[i].count * PART_OF_COMMONEST < most)
            continue;
        size_t place = place_of(signature, votes[i].value);
        signature->common_values[place] = votes[i].value;
        signature->common_marks[place] = signature->mark_count;
        mark->values++;
    }
    signature->address_count += mark->is_address;
    signature->mark_count++;
}

__attribute__((noinline)) static void end_round(struct signature *signature, weir_time now) {
    struct mark before[64 * MARK_WORDS];
    size_t before_count = signature->mark_count;
    memcpy(before, signature->marks, before_count * sizeof *before);
    memset(signature->common_values, 0, sizeof signature->common_values);
    signature->mark_count = signature->address_count = signature->witness_size = 0;

    size_t count = gather_frequent(signature);
    for (size_t first = 0; first < count && signature->mark_count < 64 * MARK_WORDS;) {
        struct vote *votes = &signature->votes[first];
        size_t values = gather_field(votes, count - first);
        size_t old = 0;
        while (old < before_count && before[old].key != votes->key)
            old++;
        consider_field(signature, votes, values, old < before_count ? &before[old] : NULL);
        first += values;
    }
    memset(signature->votes, 0, sizeof signature->votes);
    signature->samples = 0;
    signature->rounds++;
    signature->round_ended = now;
    signature->is_spelled = false;
}

static bool is_at_rest(const struct signature *signature, weir_time now) {
    return signature->rounds > 1 && now - signature->round_ended < ROUND_PAUSE;
}

static void sample(struct signature *signature, const struct reading *reading, weir_time now) {
    if (is_at_rest(signature, now))
        return;
    for (size_t i = 0; i < reading->count; i++)
        vote(signature, &reading->fields[i]);
    if (++signature->samples == (signature->rounds ? SAMPLES : FIRST_SAMPLES))
        end_round(signature, now);
}

/* As a flood fades, the marks become those of what is left, so new words must first outlast the
 * old. */
static void vote_for_words(struct signature_set *set, const char *words) {
    const unsigned most_votes = 6;
    if (strcmp(set->words, words) == 0)
        set->votes += set->votes < most_votes;
    else if (set->votes > 1)
        set->votes--;
    else
        copy_name(set->words, words);
}

/* Takes the texts from an event that has every mark. */
__attribute__((noinline)) static void spell(struct weir *engine, struct signature_set *set,
                                            struct signature *signature, const struct query *query,
                                            struct weir_field *fields) {
    const struct mark *marks[WEIR_FIELDS_MAX];
    struct weir_field_words texts[WEIR_FIELDS_MAX];
    size_t count = engine->read_fields(query->event, fields, texts, query->context);
    for (size_t i = 0; i < count; i++) {
        size_t place = place_of(signature, field_identity(&fields[i]));
        struct mark *mark = &signature->marks[signature->common_marks[place]];
        marks[i] = signature->common_values[place] ? mark : NULL;
        if (marks[i] && texts[i].is_address && !mark->is_address) {
            mark->is_address = true;
            signature->address_count++;
        }
    }
    signature->is_spelled = true;
    set->most_heat = larger(set->most_heat, signature->heat);
    if (signature->heat < set->most_heat / 2)
        return;
    char words[WEIR_NAME_MAX + 1];
    signature_spell(texts, marks, count, words);
    vote_for_words(set, words);
}

/* ---- Comparing ---- */

static bool is_like_witness(const struct signature *signature, const struct reading *reading) {
    if (!signature->witness_size || reading->count < signature->witness_size)
        return false;
    for (size_t mark = 0; mark < signature->mark_count; mark++)
        if (memcmp(&reading->fields[signature->witness_places[mark]],
                   &signature->witness_fields[mark], sizeof(struct weir_field)) != 0)
            return false;
    return true;
}

/* Sets a bit for each mark that the event has. If that is all of them, it is the new witness. */
static void find_marks(struct signature *signature, const struct reading *reading,
                       uint64_t found[MARK_WORDS]) {
    uint8_t places[64 * MARK_WORDS];
    size_t count = 0;
    for (size_t i = 0; i < reading->count; i++) {
        size_t place = place_of(signature, field_identity(&reading->fields[i]));
        if (!signature->common_values[place])
            continue;
        unsigned mark = signature->common_marks[place];
        count += !(found[mark / 64] >> mark % 64 & 1);
        found[mark / 64] |= UINT64_C(1) << mark % 64;
        places[mark] = i;
    }
    if (count < signature->mark_count)
        return;
    signature->witness_size = reading->count;
    memcpy(signature->witness_places, places, count);
    for (size_t mark = 0; mark < count; mark++)
        signature->witness_fields[mark] = reading->fields[signature->witness_places[mark]];
}

__attribute__((noinline)) static struct likeness note_differences(struct signature *signature,
                                                                  const struct reading *reading,
                                                                  struct likeness likeness) {
    uint64_t found[MARK_WORDS] = {0};
    find_marks(signature, reading, found);
    for (size_t first = 0; first < signature->mark_count; first += 64) {
        size_t left = signature->mark_count - first;
        uint64_t missed = ~found[first / 64] & (left < 64 ? (UINT64_C(1) << left) - 1 : UINT64_MAX);
        for (; missed; missed &= missed - 1) {
            struct mark *mark = &signature->marks[first + (size_t)__builtin_ctzll(missed)];
            mark->differing += mark->differing < UINT16_MAX;
            likeness.difference += combine(mark->key, 0);
            likeness.differs_in_address |= mark->is_address;
        }
    }
    return likeness;
}

static struct likeness compare(struct signature *signature, const struct reading *reading) {
    struct likeness likeness = {.addresses = signature->address_count,
                                .is_too_early = !signature->rounds,
                                .is_settled = signature->rounds > 1};
    return is_like_witness(signature, reading) ? likeness
                                               : note_differences(signature, reading, likeness);
}

struct likeness marks_compare(struct weir *engine, struct signature_set *set, uint64_t key,
                              float heat, const struct query *query, struct reading *reading) {
    struct signature *signature = signature_for(engine, set, key | 1, heat);
    if (!signature)
        return (struct likeness){.is_settled = true};
    signature->last_used = engine_shared_time(engine);
    signature->heat = heat;
    reading_take(engine, query, reading);
    struct likeness likeness = compare(signature, reading);
    if (!likeness.difference && signature->rounds && !signature->is_spelled && engine->read_fields)
        spell(engine, set, signature, query, reading->fields);
    sample(signature, reading, signature->last_used);
    return likeness;
}

struct signature *marks_at_rest(struct weir *engine, const struct signature_set *set, uint64_t key,
                                weir_time *until) {
    struct signature *signature = find(engine, set, key | 1);
    if (!signature || !is_at_rest(signature, engine_shared_time(engine)))
        return NULL;
    *until = engine->shared_origin + signature->round_ended + ROUND_PAUSE;
    return signature;
}

bool marks_list(struct signature *signature, const struct reading *reading,
                struct weir_field marks[WEIR_FIELDS_MAX], size_t *count) {
    find_marks(signature, reading, (uint64_t[MARK_WORDS]){0});
    if (!is_like_witness(signature, reading))
        return false;
    *count = 0;
    for (size_t mark = 0; mark < signature->mark_count; mark++)
        if (signature->witness_places[mark] != reading->count - 1)
            marks[(*count)++] = signature->witness_fields[mark];
    return true;
}
