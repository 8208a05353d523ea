#include "format/flow/parts/reader.h"

#include "format/flow/wire/sflow.h"

static const struct template *template_of(struct record_reader *reader,
                                          const struct context *context) {
    if (context->header.shape->protocol == NETFLOW_5) {
        if (!reader->netflow_5)
            reader->netflow_5 = template_for_netflow_5();
        return reader->netflow_5;
    }
    if (!reader->template || reader->template->set_id != context->template_set_id ||
        !text_equal(reader->template->definition, context->template)) {
        template_unref(reader->template);
        reader->template = template_new(context->template, context->template_set_id);
    }
    return reader->template;
}

bool record_read(struct record_reader *reader, const struct context *context, struct text record,
                 struct flow *flow, const struct template **template) {
    struct text rest = record;
    *template = NULL;
    if (context->type != PART_RECORD)
        return false;
    if (context->header.shape->protocol == SFLOW) {
        if (!sflow_take_sample(&rest, &record) || !sflow_is_flow_sample(record))
            return false;
        sflow_read(record, flow);
    } else {
        *template = template_of(reader, context);
        if (!*template || !template_take_record(*template, &rest, &record))
            return false;
        template_read(*template, record, flow);
    }
    flow->sampling = flow->sampling ? flow->sampling : context->sampling;
    return true;
}

void record_reader_destroy(struct record_reader *reader) {
    template_unref(reader->template);
    template_unref(reader->netflow_5);
}
