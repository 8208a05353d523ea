#include "format/rules/key.h"

#include "scan/vector.h"

void key_configure(struct key *key, struct setting setting,
                   size_t field_index(void *context, const char *name), void *context) {
    static const char *const types[] = {"sender", "host", "workload", NULL};
    if (setting_count(setting) > MOST_KEY_PARTS)
        setting_problem(setting, "give at most %d parts", MOST_KEY_PARTS);
    for (size_t i = 0; i < MIN(setting_count(setting), MOST_KEY_PARTS); i++) {
        struct setting item = setting_item(setting, i);
        struct key_part *part = &key->parts[key->count++];
        if (setting_is_map(item)) {
            const char *name = setting_text(setting_require(item, "field", "tenant"), "");
            *part = (struct key_part){KEY_FIELD, field_index(context, name)};
        } else {
            part->type = setting_choice(item, types, KEY_SENDER);
        }
        key->has_workload |= part->type == KEY_WORKLOAD;
        key->has_fields |= part->type == KEY_FIELD;
    }
}

/* Most names fit one step, however their sizes vary. */
static bool is_plain_ascii(struct text padded) {
    enum { STEP = 32 };
    for (size_t offset = 0;; offset += STEP) {
        uint64_t bits = 0;
        for (size_t at = 0; at < STEP; at += LANE_BYTES)
            bits |= lane_bits(lane_within(lane_load(padded.data + offset + at), ' ', '~')) << at;
        size_t plain = lowest_bit(~(bits & bits_below(STEP)));
        if (G_LIKELY(offset + plain >= padded.size))
            return true;
        if (plain < STEP)
            return false;
    }
}

G_GNUC_NO_INLINE static struct text made_printable(struct text padded, struct batch *batch) {
    g_autofree char *printable = text_printable_within(padded, LONGEST_SOURCE_PART);
    return batch_keep_name(batch, text_of(printable));
}

inline struct text source_part(struct text padded, struct batch *batch) {
    return G_LIKELY(is_plain_ascii(padded)) ? text_first(padded, LONGEST_SOURCE_PART)
                                            : made_printable(padded, batch);
}

static struct text keep_source(struct text padded, struct batch *batch) {
    struct text source = source_part(padded, batch);
    return source.data == padded.data ? batch_keep_name(batch, source) : source;
}

static struct text host_of(const struct event *event) {
    const struct wrapping *wrapping = event->meta ? event->meta->wrapping : NULL;
    return !event->host.size && wrapping ? wrapping->host : event->host;
}

/* Each part gets an equal share of the room, so that a long one never hides the others. */
static void join_parts(const struct key *key, const struct field_reader *fields,
                       struct text workload, struct event *event, struct batch *batch) {
    char name[WEIR_NAME_MAX + TEXT_PADDING] = {0};
    char *end = name;
    size_t share = (LONGEST_SOURCE_PART + 1) / key->count - 1;
    bool has_more_than_host = false;
    for (const struct key_part *part = key->parts; part < key->parts + key->count; part++) {
        if (part->type == KEY_SENDER)
            continue;
        struct text value = part->type == KEY_FIELD ? fields->read(fields->context, part->field)
                            : part->type == KEY_WORKLOAD ? workload
                                                         : TEXT("");
        has_more_than_host |= value.size != 0;
        if (!value.size && part->type != KEY_FIELD)
            value = host_of(event).size ? host_of(event) : sender_name(event->sender);
        value = value.size ? text_first(value, share) : TEXT("-");
        end = mempcpy(end, "/", end > name);
        end = mempcpy(end, value.data, value.size);
    }
    if (has_more_than_host)
        event->source = keep_source(text_between(name, end), batch);
}

inline void key_apply(const struct key *key, const struct field_reader *fields,
                      struct text workload, struct event *event, struct batch *batch) {
    if (G_UNLIKELY(event->sender->is_workload))
        workload = sender_name(event->sender);
    if (key->has_fields || (key->has_workload && workload.size))
        join_parts(key, fields, workload, event, batch);
    else if (workload.size && !key->count)
        event->source = keep_source(workload, batch);
}
