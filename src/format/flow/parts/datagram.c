#include "format/flow/parts/datagram.h"

#include "format/flow/wire/record.h"
#include "format/flow/wire/sflow.h"

static struct section *add_section(struct datagram *datagram, enum part_type type,
                                   unsigned set_id) {
    if (datagram->section_count == MOST_SECTIONS)
        return NULL;
    struct section *section = &datagram->sections[datagram->section_count++];
    *section =
        (struct section){.type = type, .set_id = set_id, .records_in_part = 1, .padding = TEXT("")};
    return section;
}

static bool add_part(struct datagram *datagram, struct section *section, struct text part) {
    if (!section || datagram->part_count == MOST_PARTS)
        return false;
    datagram->parts[datagram->part_count++] = part;
    section->part_count++;
    return true;
}

static bool split_netflow_5(struct datagram *datagram, struct text *rest) {
    size_t count = header_get(datagram->header, datagram->header.shape->count);
    struct section *section = count ? add_section(datagram, PART_RECORD, 0) : NULL;
    struct text record;
    for (; count; count--)
        if (!take_bytes(rest, NETFLOW_5_RECORD_SIZE, &record) ||
            !add_part(datagram, section, record))
            return false;
    return true;
}

static bool split_sflow(struct datagram *datagram, struct text *rest) {
    struct section *section = NULL;
    struct text sample;
    for (size_t left = header_get(datagram->header, datagram->header.shape->count); left; left--) {
        if (!sflow_take_sample(rest, &sample))
            return false;
        enum part_type type = sflow_is_flow_sample(sample) ? PART_RECORD : PART_OTHER;
        if (!section || section->type != type)
            section = add_section(datagram, type, 0);
        if (!add_part(datagram, section, sample))
            return false;
    }
    return true;
}

/* Withdrawals pass, but change nothing: RFC 7011, section 8.4, has them ignored over UDP. */
static bool read_templates(struct datagram *datagram, struct section *section, struct text body) {
    struct text definition;
    enum template_step step;
    section->type = PART_TEMPLATES;
    while ((step = template_next(&body, section->set_id, &definition)) < TEMPLATES_END) {
        section->records_in_part++;
        if (step == TEMPLATE_WITHDRAWN)
            continue;
        struct template *template = datagram->defined_count < MOST_TEMPLATES
                                        ? template_new(definition, section->set_id)
                                        : NULL;
        if (!template)
            return false;
        datagram->defined[datagram->defined_count++] = template;
    }
    return step == TEMPLATES_END;
}

static bool read_options(struct datagram *datagram, struct section *section, struct text body) {
    struct text record;
    struct flow flow;
    section->type = PART_OPTIONS;
    for (; body.size >= section->template->least_size; section->records_in_part++) {
        if (section->records_in_part == MOST_PARTS ||
            !template_take_record(section->template, &body, &record))
            return false;
        template_read(section->template, record, &flow);
        if (flow.sampling && datagram->announced_count < MOST_SAMPLERS)
            datagram->announced[datagram->announced_count++] =
                sampler_named(template_read_sampler(section->template, record),
                              datagram->exporter.address.port, flow.sampling);
    }
    return true;
}

/* Returns what is left, which has whole records only if there are too many. */
static struct text add_fixed_records(struct datagram *datagram, struct section *section,
                                     struct text body) {
    size_t size = section->template->least_size;
    size_t count = MIN(body.size / size, MOST_PARTS - datagram->part_count);
    struct text *parts = &datagram->parts[datagram->part_count];
    for (size_t i = 0; i < count; i++)
        parts[i] = (struct text){body.data + i * size, size};
    datagram->part_count += count;
    section->part_count += count;
    return text_after(body, count * size);
}

static bool split_records(struct datagram *datagram, struct section *section, struct text body) {
    struct text record;
    section->type = PART_RECORD;
    section->records_in_part = 1;
    if (!section->template->is_variable)
        body = add_fixed_records(datagram, section, body);
    while (body.size >= section->template->least_size)
        if (!template_take_record(section->template, &body, &record) ||
            !add_part(datagram, section, record))
            return false;
    section->padding = body;
    return true;
}

static struct template *find_template(struct datagram *datagram, unsigned id,
                                      struct exporters *exporters, weir_time now) {
    struct template *stored =
        exporters_find(exporters, &datagram->exporter, id, now, &datagram->samplers);
    for (size_t i = datagram->defined_count; i--;) {
        if (datagram->defined[i]->id == id) {
            template_unref(stored);
            return template_ref(datagram->defined[i]);
        }
    }
    return stored;
}

static bool split_set(struct datagram *datagram, struct section *section, struct text body) {
    const struct template *template = section->template;
    const size_t most_padding = 3;
    section->records_in_part = 0;
    if (is_template_set(datagram->header.shape->protocol, section->set_id))
        return read_templates(datagram, section, body) && add_part(datagram, section, body);
    if (template && body.size >= template->least_size)
        return template->is_options
                   ? read_options(datagram, section, body) && add_part(datagram, section, body)
                   : split_records(datagram, section, body);
    if (body.size > most_padding && template)
        return false; /* a record cut short */
    /* What cannot be read is limited, so that it is no way around the limits. */
    if (body.size > most_padding) {
        section->type = PART_UNKNOWN;
        section->records_in_part = 1;
    }
    return add_part(datagram, section, body);
}

static bool split_sets(struct datagram *datagram, struct text *rest, struct exporters *exporters,
                       weir_time now) {
    struct text set;
    while (rest->size >= SET_HEADER_SIZE && get16(rest->data + 2)) {
        if (!take_bytes(rest, get16(rest->data + 2), &set) || set.size < SET_HEADER_SIZE)
            return false;
        struct section *section = add_section(datagram, PART_OTHER, get16(set.data));
        if (!section)
            return false;
        if (section->set_id >= FIRST_DATA_SET)
            section->template = find_template(datagram, section->set_id, exporters, now);
        if (!split_set(datagram, section, text_after(set, SET_HEADER_SIZE)))
            return false;
    }
    return true;
}

/* The size that the header claims, or 0. */
static size_t stated_size(struct header header) {
    size_t count = header_get(header, header.shape->count);
    if (header.shape->protocol == NETFLOW_5)
        return header.shape->size + count * NETFLOW_5_RECORD_SIZE;
    return header.shape->protocol == IPFIX && count >= header.shape->size ? count : 0;
}

/* Some senders join messages that state their own sizes; those must then add up. */
static bool take_message(struct text *rest, struct header header, struct text *message) {
    if (header.shape->protocol == NETFLOW_9 || header.shape->protocol == SFLOW)
        return take_bytes(rest, rest->size, message);
    if (!stated_size(header) || !take_bytes(rest, stated_size(header), message))
        return false;
    if (header.shape->protocol == NETFLOW_5 && is_all_zero(*rest)) {
        message->size += rest->size;
        rest->size = 0;
    }
    struct header next;
    return !rest->size || (header_read(*rest, &next) && next.shape == header.shape &&
                           stated_size(next) && stated_size(next) <= rest->size);
}

static bool split_body(struct datagram *datagram, struct text body, struct exporters *exporters,
                       weir_time now) {
    enum flow_protocol protocol = datagram->header.shape->protocol;
    bool is_sound = protocol == NETFLOW_5 ? split_netflow_5(datagram, &body)
                    : protocol == SFLOW   ? split_sflow(datagram, &body)
                                          : split_sets(datagram, &body, exporters, now);
    datagram->trailer = body;
    /* In sFlow the count alone says where the samples end, and some agents leave bytes after them.
     */
    if (!is_sound || (protocol != SFLOW && !is_all_zero(body)))
        return false;
    if (datagram->part_count)
        return true;
    if (protocol == NETFLOW_9 && header_get(datagram->header, datagram->header.shape->count))
        return false;
    struct section *section = add_section(datagram, PART_NOTHING, 0);
    section->records_in_part = 0;
    return add_part(datagram, section, text_first(body, 0));
}

static struct message_count count_records(const struct datagram *datagram) {
    struct message_count count = {
        .sequence = header_get(datagram->header, datagram->header.shape->sequence)};
    for (size_t i = 0; i < datagram->section_count; i++) {
        const struct section *section = &datagram->sections[i];
        count.records += section->type == PART_RECORD ? section->part_count : 0;
        count.options_records += section->type == PART_OPTIONS ? section->records_in_part : 0;
    }
    return count;
}

static void look_up_rates(struct datagram *datagram, struct section *section, size_t first) {
    struct sampler_name last = {0};
    for (size_t i = first; i < first + section->part_count; i++) {
        struct sampler_name name = template_read_sampler(section->template, datagram->parts[i]);
        bool repeats = i > first && name.id == last.id && name.interface == last.interface;
        datagram->rates[i] =
            repeats ? datagram->rates[i - 1]
                    : samplers_rate(datagram->samplers, name, datagram->exporter.address.port);
        section->rate_changes += i > first && datagram->rates[i] != datagram->rates[i - 1];
        last = name;
    }
}

static void find_rates(struct datagram *datagram) {
    const struct samplers *samplers = datagram->samplers;
    uint32_t rate = samplers ? samplers->list->rate : header_sampling(datagram->header);
    for (size_t i = 0; i < datagram->part_count; i++)
        datagram->rates[i] = rate;
    if (!samplers || !samplers->differ)
        return;
    for (size_t i = 0, first = 0; i < datagram->section_count; i++) {
        struct section *section = &datagram->sections[i];
        if (section->type == PART_RECORD)
            look_up_rates(datagram, section, first);
        first += section->part_count;
    }
}

bool datagram_split(struct datagram *datagram, struct text *rest, const struct address *sender,
                    struct exporters *exporters, weir_time now) {
    struct text message;
    if (!header_read(*rest, &datagram->header) || !take_message(rest, datagram->header, &message))
        return false;
    datagram->exporter = header_exporter(datagram->header, sender);
    if (!split_body(datagram, text_after(message, datagram->header.shape->size), exporters, now))
        return false;
    for (size_t i = 0; i < datagram->defined_count; i++)
        exporters_learn_template(exporters, &datagram->exporter, datagram->defined[i], now);
    if (datagram->announced_count)
        exporters_learn_samplers(exporters, &datagram->exporter, datagram->announced,
                                 datagram->announced_count, now, &datagram->samplers);
    find_rates(datagram);
    datagram->skips_options =
        datagram->header.shape->protocol == IPFIX &&
        exporters_skip_options(exporters, &datagram->exporter, count_records(datagram), now);
    return true;
}

void datagram_clear(struct datagram *datagram) {
    for (size_t i = 0; i < datagram->section_count; i++)
        template_unref(datagram->sections[i].template);
    for (size_t i = 0; i < datagram->defined_count; i++)
        template_unref(datagram->defined[i]);
    datagram->part_count = datagram->section_count = datagram->defined_count = 0;
    datagram->announced_count = 0;
    g_clear_pointer(&datagram->samplers, samplers_unref);
}
