/* One rough reading serves plain lines, key=value pairs, CSV and JSON alike: each word is a field,
 * known by the name or label before it and its distance from that. It need not be right, only the
 * same for the events of one flood. Times and process ids are left out. */
#include "gate/fields.h"

#include "base/hash.h"
#include "scan/vector.h"

enum { REACH = 4096, LONGEST_HEADER = 160 };

static const uint32_t REST_KEY = UINT32_MAX;

struct cutter {
    struct weir_field *fields;
    struct weir_field_words *in_words; /* these two may be NULL */
    struct cut *cut;
    struct word_context context;
    size_t words;
    size_t process_id_word;
    const char *start;
    bool has_more_punctuation; /* the present word, than its equals sign */
};

/* Takes padded text. The words are too short for a general hash to repay its setting up. */
static inline uint32_t hash_word(struct text word) {
    const uint64_t odd = 0x9fb21c651e98df25U;
    uint64_t hash = 0;
    uint64_t bytes;
    for (; word.size > 8; word = (struct text){word.data + 8, word.size - 8}) {
        memcpy(&bytes, word.data, 8);
        hash = (hash ^ bytes) * odd;
        hash ^= hash >> 29;
    }
    memcpy(&bytes, word.data, 8);
    hash ^= word.size ? GUINT64_FROM_LE(bytes) << (64 - 8 * word.size) : 0;
    return (uint32_t)((hash ^ hash >> 32) * odd >> 32);
}

static inline bool is_epoch(struct text word) {
    if (word.size < 10 || word.data[0] != '1' || word.data[1] < '5' || !is_digit(word.data[3]))
        return false;
    size_t digits = count_digits(word);
    return digits >= 10 && digits % 3 == 1;
}

/* Has hh:mm:ss, and too few colons for a hardware or IPv6 address. */
static bool is_time(struct text word) {
    const size_t longest = 48;
    uint64_t colons =
        word.size <= longest ? block_equal(word.data, ':', 0) & bits_below(word.size) : 0;
    uint64_t clocks = colons & colons >> 3 & ~UINT64_C(1);
    if (!clocks || colons & colons >> 1)
        return false;
    const char *at = word.data + lowest_bit(clocks);
    for (int allowed = 0; allowed < 3; allowed++)
        colons &= colons - 1;
    return !colons && is_digit(at[-1]) && is_digit(at[1]) && is_digit(at[2]) && is_digit(at[4]);
}

/* Cuts off a process id or an uptime in brackets. */
static struct text without_bracketed_number(struct text word) {
    if (!word.size || text_end(word)[-1] != ']')
        return word;
    size_t size = word.size - 1;
    size_t points = 0;
    while (size && (is_digit(word.data[size - 1]) || (word.data[size - 1] == '.' && !points++)))
        size--;
    return !size || word.data[size - 1] == '[' ? text_first(word, size - (size > 0)) : word;
}

static bool is_closer(char c) {
    return (c == ')') | (c == ':') | (c == ']') | (c == ';') | (c == '.');
}

/* Where the separator is, in an address with a port; 0 in any other word. */
static size_t port_separator(struct text word) {
    size_t end = word.size;
    while (end && is_closer(word.data[end - 1]))
        end--;
    size_t at = end;
    while (at && is_digit(word.data[at - 1]))
        at--;
    if (at < 8 || at == end)
        return 0;
    const char *mark = word.data + at - 1;
    bool is_mark = (*mark == ':') | (*mark == '/') | (*mark == '(') | (*mark == '#');
    bool follows_point = (mark[-2] == '.') | (mark[-3] == '.') | (mark[-4] == '.');
    if (is_mark && is_digit(mark[-1]) && follows_point)
        return at - 1;
    /* As in "[2001:db8::9]:53", "unknown[192.0.2.9]:25" and "2001:db8::9#53". */
    bool is_apart = *mark == '#' ? find_either(text_first(word, at), ':', ':') < at
                                 : *mark == ':' && mark[-1] == ']';
    return is_apart ? at - 1 : 0;
}

static bool names_time_or_process(struct text name) {
    static const struct text endings[] = {
#define ENDING(text) {text, sizeof(text) - 1}
        ENDING("pid"),    ENDING("timestamp"), ENDING("processid"), ENDING("process_id"),
        ENDING("procid"), ENDING("cursor"),    ENDING("record_id"), ENDING("recordnumber")};
    char last = (char)(text_end(name)[-1] | 0x20);
    for (size_t i = 0; (last == 'd' || last == 'p' || last == 'r') && i < G_N_ELEMENTS(endings);
         i++)
        if (name.size >= endings[i].size &&
            (text_end(name)[-3] | 0x20) == text_end(endings[i])[-3] &&
            !g_ascii_strncasecmp(text_end(name) - endings[i].size, endings[i].data,
                                 endings[i].size))
            return true;
    return false;
}

static inline void add(struct cutter *cutter, uint32_t key, struct text name, struct text word) {
    size_t place = cutter->context.fields++;
    cutter->fields[place] = (struct weir_field){key, hash_word(word)};
    if (cutter->in_words)
        cutter->in_words[place] = (struct weir_field_words){
            name.data, word.data, (uint16_t)name.size, .text_size = (uint16_t)word.size};
}

static inline void add_value(struct cutter *cutter, struct text word, bool has_punctuation) {
    struct text name = cutter->context.name;
    uint32_t key = cutter->context.key++;
    cutter->context.name.size = 0;
    if (is_epoch(word) || (name.size && names_time_or_process(name)))
        return;
    if (has_punctuation && is_time(word)) {
        cutter->context.after_time =
            text_end(word) + (*text_end(word) == ','); /* its milliseconds */
        return;
    }
    size_t port = has_punctuation ? port_separator(word) : 0;
    word = has_punctuation ? without_bracketed_number(word) : word;
    if (word.size)
        add(cutter, key, name, port ? text_first(word, port) : word);
    if (port)
        add(cutter, ~key, TEXT("port"), text_after(word, port + 1));
}

static void take_name(struct cutter *cutter, struct text name) {
    cutter->context.key = hash_word(name);
    cutter->context.name = name;
}

/* Labels recur within a line, as "Name:" does, so each is known by the one before it too. */
static void take_label(struct cutter *cutter, struct text word) {
    struct text label = without_bracketed_number(text_first(word, word.size - 1));
    bool is_program = cutter->words == 1;
    if (is_program)
        add(cutter, cutter->context.key, TEXT("program"), label);
    uint32_t hash = is_program ? 0x10000 : hash_word(label);
    cutter->context.key = hash + 31 * cutter->context.label;
    cutter->context.label = hash;
    cutter->context.name = text_first(label, is_program ? 0 : label.size);
}

static void take_punctuated(struct cutter *cutter, struct text word) {
    if (*word.data == ':' && word.data > cutter->start &&
        word.data[-1] == '"') /* after the name of a JSON member */
        word = text_after(word, 1);
    if (!word.size)
        return;
    const char *equals = is_letter(*word.data) ? memchr(word.data, '=', word.size) : NULL;
    if (equals) {
        take_name(cutter, text_between(word.data, equals));
        if (equals + 1 < text_end(word))
            add_value(cutter, text_between(equals + 1, text_end(word)),
                      cutter->has_more_punctuation);
    } else if (text_end(word)[-1] == ':' && is_letter(*word.data) && !port_separator(word)) {
        take_label(cutter, word);
    } else {
        add_value(cutter, word, true);
    }
}

static inline void take_word(struct cutter *cutter, struct text word, uint64_t punctuation) {
    if (cutter->cut && cutter->cut->count < MOST_NOTED_WORDS)
        cutter->cut->words[cutter->cut->count++] = (struct noted_word){word, cutter->context};
    if (++cutter->words == cutter->process_id_word || word.data == cutter->context.after_time)
        return;
    cutter->has_more_punctuation = punctuation & (punctuation - 1);
    if (text_end(word)[0] == '"' && text_end(word)[1] == ':')
        take_name(cutter, word);
    else if (punctuation)
        take_punctuated(cutter, word);
    else
        add_value(cutter, word, false);
}

/* A bit for each of 64 bytes. */
struct block {
    uint64_t in_word;
    uint64_t punctuation;
};

static inline uint64_t lane_gaps(lane bytes) {
    return lane_bits((lane)((bytes <= ' ') | (bytes == '"') | (bytes == ',') |
                            ((lane)(bytes - '{') <= '}' - '{')));
}

static inline uint64_t lane_punctuation(lane bytes) {
    return lane_bits(
        (lane)((bytes == '=') | (bytes == ':') | (bytes == ']') | (bytes == '(') | (bytes == '#')));
}

static inline struct block block_at(const char *at, const char *end) {
    uint64_t gaps = 0;
    uint64_t punctuation = 0;
    for (size_t i = 0; i < 64; i += LANE_BYTES) {
        gaps |= lane_gaps(lane_load(at + i)) << i;
        punctuation |= lane_punctuation(lane_load(at + i)) << i;
    }
    return (struct block){~gaps & bits_below((size_t)(end - at)), punctuation};
}

/* A word that fills a block. */
static const char *take_long_word(struct cutter *cutter, const char *start, const char *end) {
    const char *at = start;
    uint64_t in_word;
    while ((in_word = block_at(at, end).in_word) == UINT64_MAX)
        at += 64;
    at += lowest_bit(~in_word);
    take_word(cutter, text_between(start, at), block_at(start, end).punctuation);
    return at;
}

/* Takes the words that end within 64 bytes, and returns where to go on. Each makes up to two
 * fields, and one is kept for what is left over. */
static const char *take_block(struct cutter *cutter, const char *at, const char *end) {
    struct block block = block_at(at, end);
    uint64_t starts = block.in_word & ~(block.in_word << 1);
    uint64_t ends = ~block.in_word & block.in_word << 1;
    for (; ends && cutter->context.fields + 3 <= WEIR_FIELDS_MAX;
         starts &= starts - 1, ends &= ends - 1) {
        uint64_t inside = (ends & -ends) - (starts & -starts);
        take_word(cutter, text_between(at + lowest_bit(starts), at + lowest_bit(ends)),
                  block.punctuation & inside);
    }
    if (block.in_word == UINT64_MAX)
        return take_long_word(cutter, at, end);
    return starts ? at + lowest_bit(starts) : MIN(at + 64, end);
}

/* ---- Names for people ---- */

static struct text text_of_field(const struct weir_field_words *field) {
    return (struct text){field->text, field->text_size};
}

static void name_field(struct weir_field_words *field, struct text name) {
    field->name = name.data;
    field->name_size = (uint16_t)name.size;
}

static bool is_plain_word(struct text word) {
    for (size_t i = 0; i < word.size; i++)
        if (!is_letter(word.data[i]))
            return false;
    return word.size;
}

/* Finds an address, also after a zone as in "outside:192.0.2.9", and shows only that. */
static bool show_address(struct weir_field_words *field) {
    struct text text = text_of_field(field);
    if (!text.size)
        return false;
    struct address address;
    size_t start = text.size;
    while (start && (is_digit(text.data[start - 1]) || text.data[start - 1] == '.'))
        start--;
    if (address_parse(text, &address))
        return true;
    bool follows_zone = start && (text.data[start - 1] == ':' || text.data[start - 1] == '[');
    if (!follows_zone || !address_parse(text_after(text, start), &address))
        return false;
    field->text += start;
    field->text_size -= start;
    return true;
}

G_GNUC_NO_INLINE static void put_in_words(struct weir_field_words *fields, size_t count) {
    bool has_address = false;
    for (struct weir_field_words *field = fields; field < fields + count; field++) {
        field->is_address = show_address(field);
        struct text before = field > fields ? text_of_field(field - 1) : TEXT("");
        if (field->is_address && !field->name_size && field > fields && !field[-1].name_size &&
            is_plain_word(before))
            name_field(field, before);
        else if (field->is_address && !has_address && !field->name_size)
            name_field(field, TEXT("client"));
        else if (!field->name_size && field->text_size == 3 && text_starts(before, TEXT("HTTP/")))
            name_field(field, TEXT("status"));
        has_address |= field->is_address;
    }
}

/* ---- Whole events ---- */

/* A syslog header ends with the host, but for what is read as words. */
inline void fields_body(const struct event *event, struct body *body) {
    struct text text = body->text = event->payload;
    body->process_id_word = 0;
    size_t host_at = (uintptr_t)event->host.data - (uintptr_t)text.data;
    if (*text.data == '{' || !event->host.size || host_at >= MIN(text.size, LONGEST_HEADER))
        return;
    size_t priority = find_either(text_first(text, MIN(host_at, 5)), '>', '>');
    bool has_version = *text.data == '<' && priority < MIN(host_at, 5) &&
                       text_starts(text_after(text, priority), TEXT(">1 "));
    body->text = text_after(text, host_at + event->host.size);
    body->process_id_word = has_version ? 2 : 0;
}

/* What is left over makes one more field. */
static inline size_t cut_body(struct cutter *cutter, const struct body *body) {
    const char *at = cutter->start = body->text.data;
    const char *end = text_end(text_first(body->text, REACH));
    cutter->context.key = 1;
    cutter->process_id_word = body->process_id_word;
    while (at < end && cutter->context.fields + 3 <= WEIR_FIELDS_MAX)
        at = take_block(cutter, at, end);
    struct text rest = text_between(at, text_end(body->text));
    if (rest.size && cutter->in_words)
        cutter->in_words[cutter->context.fields] = (struct weir_field_words){0};
    if (rest.size)
        cutter->fields[cutter->context.fields++] =
            (struct weir_field){REST_KEY, (uint32_t)hash_text(rest, 0)};
    return cutter->context.fields;
}

/* Apart, so that the cutter stays in registers and makes no notes. */
HOT_LOOP static size_t cut_quickly(const struct body *body, struct weir_field *fields) {
    return cut_body(&(struct cutter){.fields = fields}, body);
}

G_GNUC_NO_INLINE size_t fields_cut(const struct body *body,
                                   struct weir_field fields[WEIR_FIELDS_MAX], struct cut *cut) {
    if (!cut)
        return cut_quickly(body, fields);
    cut->count = 0;
    cut->start = body->text.data;
    cut->process_id_word = body->process_id_word;
    struct cutter cutter = {.fields = fields, .cut = cut};
    size_t count = cut_body(&cutter, body);
    cut->words[cut->count].before = cutter.context;
    return count;
}

size_t fields_read(const struct event *event, struct weir_field fields[WEIR_FIELDS_MAX],
                   struct weir_field_words *words) {
    struct body body;
    fields_body(event, &body);
    if (!words)
        return cut_quickly(&body, fields);
    size_t count = cut_body(&(struct cutter){.fields = fields, .in_words = words}, &body);
    put_in_words(words, count);
    return count;
}

/* ---- One word anew ---- */

/* Takes padded text. Empty if it starts with no word, or with a long one. */
static inline struct text word_at(struct text text, uint64_t *punctuation) {
    uint64_t gaps = 0;
    *punctuation = 0;
    for (size_t i = 0; i < 64 && !gaps; i += LANE_BYTES) {
        gaps |= lane_gaps(lane_load(text.data + i)) << i;
        *punctuation |= lane_punctuation(lane_load(text.data + i)) << i;
    }
    gaps |= ~bits_below(text.size);
    struct text word = {text.data, gaps ? lowest_bit(gaps) : 0};
    *punctuation &= bits_below(word.size);
    return word;
}

/* A name is known by the key that it leads to. Key and label are compared apart, or the compiler
 * would load both at once, and wait for their stores. */
static inline bool has_same_effect(const struct word_context *now, struct text word,
                                   const struct noted_word *old) {
    const struct word_context *after = &old[1].before;
    bool is_time_now = now->after_time && now->after_time != word.data;
    return !((now->key ^ after->key) | (now->fields ^ after->fields) | (now->label ^ after->label) |
             (now->name.size ^ after->name.size)) &&
           is_time_now == (after->after_time != old->before.after_time);
}

inline size_t fields_cut_again(const struct cut *cut, size_t index, struct text text,
                               struct weir_field *fields) {
    const struct noted_word *old = &cut->words[index];
    uint64_t punctuation;
    struct text word = word_at(text, &punctuation);
    /* A colon makes a name of the quoted word before it. */
    if (!word.size || (*word.data == ':') != (*old->text.data == ':'))
        return 0;
    struct cutter cutter = {.fields = fields,
                            .context = old->before,
                            .words = index,
                            .process_id_word = cut->process_id_word,
                            .start = word.data - (old->text.data > cut->start)};
    cutter.context.after_time = old->before.after_time == old->text.data ? word.data : NULL;
    take_word(&cutter, word, punctuation);
    return has_same_effect(&cutter.context, word, old) ? word.size : 0;
}
