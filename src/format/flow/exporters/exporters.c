#include "format/flow/exporters/exporters.h"

#include "format/flow/exporters/roster.h"

#include <pthread.h>

enum { MOST_MEMORY = 64 * 1024 * 1024 };

struct exporter {
    struct member member;
    GPtrArray *templates; /* the one defined longest ago comes first */
    uint32_t sampling;
    struct message_count last;
    bool skips_options;
};

struct exporters {
    pthread_mutex_t lock; /* guards the rest */
    struct roster roster;
    size_t memory;
    struct exporter_counts counts;
};

static void drop_template(struct exporters *exporters, struct exporter *exporter, size_t index) {
    struct template *template = g_ptr_array_steal_index(exporter->templates, index);
    exporters->memory -= template_memory(template);
    exporters->counts.templates--;
    template_unref(template);
}

static void release(struct member *member, void *context) {
    struct exporters *exporters = context;
    struct exporter *exporter = (struct exporter *)member;
    exporters->counts.evicted_templates += exporter->templates->len;
    exporters->counts.exporters--;
    while (exporter->templates->len)
        drop_template(exporters, exporter, exporter->templates->len - 1);
    g_ptr_array_unref(exporter->templates);
    g_free(exporter);
}

struct exporters *exporters_new(size_t capacity) {
    struct exporters *exporters = g_new0(struct exporters, 1);
    pthread_mutex_init(&exporters->lock, NULL);
    roster_init(&exporters->roster, capacity, release, exporters);
    return exporters;
}

void exporters_free(struct exporters *exporters) {
    roster_destroy(&exporters->roster);
    g_free(exporters);
}

struct exporter_counts exporters_count(struct exporters *exporters) {
    pthread_mutex_lock(&exporters->lock);
    struct exporter_counts counts = exporters->counts;
    pthread_mutex_unlock(&exporters->lock);
    return counts;
}

static struct template *template_numbered(const struct exporter *exporter, unsigned id,
                                          size_t *index) {
    for (*index = 0; *index < exporter->templates->len; ++*index) {
        struct template *template = exporter->templates->pdata[*index];
        if (template->id == id)
            return template;
    }
    return NULL;
}

struct template *exporters_find(struct exporters *exporters, const struct exporter_key *key,
                                unsigned id, weir_time now, uint32_t *sampling) {
    struct template *template = NULL;
    pthread_mutex_lock(&exporters->lock);
    const struct exporter *exporter = (struct exporter *)roster_find(&exporters->roster, key, now);
    if (exporter) {
        template = template_ref(template_numbered(exporter, id, &(size_t){0}));
        *sampling = exporter->sampling ? exporter->sampling : *sampling;
    }
    pthread_mutex_unlock(&exporters->lock);
    return template;
}

static struct exporter *enrol(struct exporters *exporters, const struct exporter_key *key,
                              bool is_established, weir_time now) {
    struct exporter *exporter = (struct exporter *)roster_find(&exporters->roster, key, now);
    if (exporter)
        return exporter;
    exporter = g_new(struct exporter, 1);
    *exporter = (struct exporter){.member = {.key = *key, .is_established = is_established},
                                  .templates = g_ptr_array_new()};
    roster_add(&exporters->roster, &exporter->member, now);
    exporters->counts.exporters++;
    return exporter;
}

static void define(struct exporters *exporters, struct exporter *exporter,
                   struct template *template, weir_time now) {
    size_t index;
    const struct template *old = template_numbered(exporter, template->id, &index);
    exporters->counts.changes += !old || old->digest != template->digest;
    exporters->counts.evicted_templates += !old && index == MOST_TEMPLATES;
    if (old || index == MOST_TEMPLATES)
        drop_template(exporters, exporter, old ? index : 0);
    g_ptr_array_add(exporter->templates, template_ref(template));
    exporters->memory += template_memory(template);
    exporters->counts.templates++;
    while (exporters->memory > MOST_MEMORY &&
           roster_evict(&exporters->roster, &exporter->member, now))
        continue;
}

void exporters_learn(struct exporters *exporters, const struct exporter_key *key,
                     struct template *template, uint32_t sampling, weir_time now) {
    pthread_mutex_lock(&exporters->lock);
    struct exporter *exporter = enrol(exporters, key, false, now);
    if (template)
        define(exporters, exporter, template, now);
    if (sampling && sampling != exporter->sampling) {
        exporter->sampling = sampling;
        exporters->counts.changes++;
    }
    pthread_mutex_unlock(&exporters->lock);
}

/* softflowd also counts a message's records before it sends them, instead of after. */
static bool skips_options(struct exporter *exporter, struct message_count count) {
    struct message_count last = exporter->last;
    uint32_t step = count.sequence - last.sequence;
    if (last.options_records && step == last.records + last.options_records)
        exporter->skips_options = false;
    else if (last.options_records && (step == last.records || step == count.records))
        exporter->skips_options = true;
    exporter->last = count;
    return exporter->skips_options;
}

bool exporters_skip_options(struct exporters *exporters, const struct exporter_key *key,
                            struct message_count count, weir_time now) {
    pthread_mutex_lock(&exporters->lock);
    struct exporter *exporter = (struct exporter *)roster_find(&exporters->roster, key, now);
    bool skips = exporter && skips_options(exporter, count);
    pthread_mutex_unlock(&exporters->lock);
    return skips;
}

/* Stored, little-endian, before each template's definition. */
struct __attribute__((packed)) stored_template {
    uint8_t address[16];
    uint16_t port;
    uint32_t domain;
    uint32_t sampling;
    uint8_t protocol;
    uint8_t is_established;
    uint8_t set_id;
    uint16_t size;
};

static void write_exporter(void *data, void *out) {
    const struct exporter *exporter = data;
    const struct exporter_key *key = &exporter->member.key;
    struct stored_template head = {.port = GUINT16_TO_LE(key->address.port),
                                   .domain = GUINT32_TO_LE(key->domain),
                                   .sampling = GUINT32_TO_LE(exporter->sampling),
                                   .protocol = key->protocol,
                                   .is_established = exporter->member.is_established};
    memcpy(head.address, key->address.bytes, sizeof head.address);
    for (size_t i = 0; i < exporter->templates->len; i++) {
        const struct template *template = exporter->templates->pdata[i];
        head.set_id = template->set_id;
        head.size = GUINT16_TO_LE(template->definition.size);
        buffer_add(out, &head, sizeof head);
        buffer_add_text(out, template->definition);
    }
}

void exporters_write(struct exporters *exporters, struct buffer *out) {
    pthread_mutex_lock(&exporters->lock);
    for (size_t i = 0; i < G_N_ELEMENTS(exporters->roster.queues); i++)
        g_queue_foreach(&exporters->roster.queues[i], write_exporter, out);
    pthread_mutex_unlock(&exporters->lock);
}

void exporters_restore(struct exporters *exporters, struct text in, weir_time now) {
    struct stored_template head;
    struct text bytes;
    pthread_mutex_lock(&exporters->lock);
    while (take_bytes(&in, sizeof head, &bytes)) {
        memcpy(&head, bytes.data, sizeof head);
        struct template *template = take_bytes(&in, GUINT16_FROM_LE(head.size), &bytes)
                                        ? template_new(bytes, head.set_id)
                                        : NULL;
        if (!template)
            break;
        struct exporter_key key = {.address.port = GUINT16_FROM_LE(head.port),
                                   .protocol = head.protocol,
                                   .domain = GUINT32_FROM_LE(head.domain)};
        memcpy(key.address.bytes, head.address, sizeof head.address);
        struct exporter *exporter = enrol(exporters, &key, head.is_established, now);
        exporter->sampling = GUINT32_FROM_LE(head.sampling);
        define(exporters, exporter, template, now);
        template_unref(template);
    }
    pthread_mutex_unlock(&exporters->lock);
}
