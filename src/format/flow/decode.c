/* Makes an event of each part of a datagram, and names its source and its kind. */
#include "format/flow/settings.h"

#include "base/hash.h"
#include "format/flow/output/ledger.h"
#include "format/flow/parts/context.h"
#include "format/flow/wire/record.h"
#include "format/flow/wire/sflow.h"
#include "scan/vector.h"

enum { CONTEXTS_AT_ONCE = 64 * 1024 };

struct decoder {
    const struct flow_settings *settings;
    struct template *netflow_5;
    uint32_t serial;
    struct buffer contexts;          /* of the batch's events, so it never moves while any wait */
    struct flow flows[BATCH_EVENTS]; /* likewise, by the event's place in the batch */
    struct datagram datagram;
};

void *flow_new_decoder(void *settings) {
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->settings = settings;
    decoder->netflow_5 = template_for_netflow_5();
    decoder->serial = g_random_int();
    return decoder;
}

void flow_free_decoder(void *data) {
    struct decoder *decoder = data;
    template_unref(decoder->netflow_5);
    buffer_free(&decoder->contexts);
    g_free(decoder);
}

static struct text name_prefix(const struct prefixes *prefixes, struct ip prefix,
                               struct batch *batch) {
    char *name = batch_text(batch, 0);
    size_t size = prefix_name(prefixes, prefix, name);
    batch_text(batch, size + 1);
    return (struct text){name, size};
}

static struct text name_as(uint32_t number, struct batch *batch) {
    char name[sizeof "AS4294967295"];
    char *first = name + sizeof name;
    for (; number; number /= 10)
        *--first = (char)('0' + number % 10);
    *--first = 'S';
    *--first = 'A';
    return batch_keep_name(batch, text_between(first, name + sizeof name));
}

static struct text name_source(const struct flow_settings *settings, const struct flow *flow,
                               const struct event *event, struct batch *batch) {
    enum flow_key key =
        flow->is_device_event || !ip_is_set(flow->source) ? KEY_EXPORTER : settings->key;
    if (key == KEY_SOURCE_PREFIX)
        return name_prefix(&settings->prefixes, prefix_of(&settings->prefixes, flow->source),
                           batch);
    if (key == KEY_DESTINATION_PREFIX && ip_is_set(flow->destination))
        return event->kind_name;
    uint32_t as = key == KEY_SOURCE_AS        ? flow->source_as
                  : key == KEY_DESTINATION_AS ? flow->destination_as
                                              : 0;
    return as ? name_as(as, batch) : sender_name(event->sender);
}

/* Each exporter's are a kind of their own, so that its flood of them costs the others nothing. */
static void name_kind_by_exporter(struct event *event, struct text name) {
    event->kind_name = name;
    event->kind = hash_text(sender_name(event->sender), name.size);
}

HOT_LOOP static void name_records(const struct flow_settings *settings, const struct flow *flows,
                                  struct event *restrict events, size_t count,
                                  struct batch *batch) {
    struct ip named = {{0, 0}};
    uint64_t kind = 0;
    struct text kind_name = {0};
    for (size_t i = 0; i < count; i++) {
        struct ip prefix = prefix_of(&settings->prefixes, flows[i].destination);
        if (G_UNLIKELY(!kind_name.size || !ip_equal(prefix, named))) {
            kind = ip_hash(named = prefix, 0);
            kind_name = name_prefix(&settings->prefixes, prefix, batch);
        }
        events[i].kind = kind;
        events[i].kind_name = kind_name;
        if (G_UNLIKELY(!ip_is_set(flows[i].destination)))
            name_kind_by_exporter(&events[i], TEXT("no-destination"));
        events[i].source = name_source(settings, &flows[i], &events[i], batch);
    }
}

static void describe_other(enum part_type type, struct event *event, struct flow *flow) {
    *flow = (struct flow){0};
    event->source = sender_name(event->sender);
    event->flags |= type == PART_UNKNOWN ? EVENT_UNPARSED : EVENT_CONTROL;
    name_kind_by_exporter(event, type == PART_UNKNOWN ? TEXT("unknown-template") : TEXT("control"));
}

/* Parts of one section that have one sampling rate, and for which the batch has room. */
struct run {
    const struct section *section;
    const struct text *parts;
    size_t count;
    uint32_t rate;
    struct text context;
};

HOT_LOOP static struct event *begin_events(const struct message *message, const struct run *run,
                                           struct batch *batch) {
    const size_t first = batch->count;
    const struct message whole = *message;
    for (size_t i = 0; i < run->count; i++) {
        struct event *event = &batch->events[first + i];
        event_begin(event, &whole, batch->arrival, batch->tags[first + i]);
        event->payload = run->parts[i];
        event->context = run->context;
    }
    batch->count += run->count;
    return &batch->events[first];
}

static void add_run(struct decoder *decoder, const struct message *message, const struct run *run,
                    struct batch *batch) {
    struct flow *flows = &decoder->flows[batch->count];
    struct event *events = begin_events(message, run, batch);
    const struct template *template = run->section->template;
    if (run->section->type != PART_RECORD) {
        for (size_t i = 0; i < run->count; i++)
            describe_other(run->section->type, &events[i], &flows[i]);
        return;
    }
    if (decoder->datagram.header.shape->protocol != SFLOW)
        template_read_all(template ? template : decoder->netflow_5, run->parts, run->count, flows);
    else
        for (size_t i = 0; i < run->count; i++)
            sflow_read(run->parts[i], &flows[i]);
    for (size_t i = 0; i < run->count; i++)
        flows[i].sampling = flows[i].sampling ? flows[i].sampling : run->rate;
    name_records(decoder->settings, flows, events, run->count, batch);
}

/* Only a datagram that reaches the outputs in one batch can leave as it came. */
static void make_room(struct decoder *decoder, struct batch *batch) {
    struct buffer *contexts = &decoder->contexts;
    size_t size = contexts_size(&decoder->datagram);
    if (batch->count + decoder->datagram.part_count > BATCH_EVENTS ||
        contexts->size + size >= contexts->capacity)
        batch_flush(batch);
    if (!batch->count) {
        contexts->size = 0;
        buffer_reserve(contexts, MAX(size, CONTEXTS_AT_ONCE));
    }
}

static void add_events(struct decoder *decoder, const struct message *message,
                       struct batch *batch) {
    const struct datagram *datagram = &decoder->datagram;
    const uint32_t *rates = datagram->rates;
    size_t part = 0;
    make_room(decoder, batch);
    decoder->serial++;
    for (size_t i = 0; i < datagram->section_count; i++) {
        const struct section *section = &datagram->sections[i];
        struct run run = {.section = section};
        for (size_t end = part + section->part_count; part < end; part += run.count) {
            if (!run.count || rates[part] != run.rate)
                run.context = context_write(datagram, i, decoder->serial, rates[part], false,
                                            &decoder->contexts);
            run.parts = &datagram->parts[part];
            run.rate = rates[part];
            size_t room = batch_make_room(batch, end - part);
            for (run.count = 1; run.count < room && rates[part + run.count] == run.rate;)
                run.count++;
            add_run(decoder, message, &run, batch);
        }
        if (run.count && (section->padding.size || datagram->trailer.size))
            batch->events[batch->count - 1].context =
                context_write(datagram, i, decoder->serial, run.rate, true, &decoder->contexts);
    }
}

static void reject(const struct message *message, struct text bytes, struct batch *batch) {
    struct event *event = batch_add(batch, message, bytes);
    event->source = sender_name(event->sender);
    event->kind_name = TEXT("malformed");
    event->reason = event->reason == WEIR_ALLOWED ? WEIR_MALFORMED : event->reason;
}

static void decode_one(void *data, const struct message *message, struct batch *batch) {
    struct decoder *decoder = data;
    struct text rest = message->bytes;
    bool is_sound;
    do {
        struct text unread = rest;
        is_sound = !(message->flags & MESSAGE_TRUNCATED) &&
                   datagram_split(&decoder->datagram, &rest, &message->sender->address,
                                  decoder->settings->exporters, batch->arrival.monotonic);
        if (is_sound)
            add_events(decoder, message, batch);
        else
            reject(message, unread, batch);
        datagram_clear(&decoder->datagram);
    } while (is_sound && rest.size);
}

static void screen(void *data, struct batch *batch) {
    const struct decoder *decoder = data;
    watch_screen(decoder->settings->watch, batch->events, decoder->flows, batch->count);
}

void flow_decode(void *decoder, const struct message *messages, size_t count, struct batch *batch) {
    batch->complete = screen;
    batch->decoder = decoder;
    batch_decode_each(batch, messages, count, decoder, decode_one);
}

HOT_LOOP void flow_settled(void *data, const struct event *events, size_t count) {
    const struct decoder *decoder = data;
    const struct flow_settings *settings = decoder->settings;
    const struct flow *suppressed[BATCH_EVENTS];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        suppressed[found] = &decoder->flows[i];
        found += is_shed(events[i].reason) || events[i].shadow_reason != WEIR_ALLOWED ||
                 event_is_held(&events[i]);
    }
    if (!found)
        return;
    suppressed_count(settings->suppressed, suppressed, found, events->arrival);
    for (size_t i = 0; i < settings->ledgers->len; i++)
        ledger_owe(settings->ledgers->pdata[i], events, decoder->flows, count);
}
