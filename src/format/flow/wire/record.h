/* The walk over the records that a template describes. */
#pragma once

#include "format/flow/wire/flow.h"
#include "format/flow/wire/template.h"

/* These take the next value or record from `rest`; false if it does not fit. */
bool field_take(const struct field *field, struct text *rest, struct text *value);
bool template_take_record(const struct template *template, struct text *rest, struct text *record);

/* Where the fields of a whole record are. `room` is used if they move between records. */
const struct places *template_locate(const struct template *template, struct text record,
                                     struct places *room);

/* Leaves `sampling` 0 unless the record itself says. */
void template_read(const struct template *template, struct text record, struct flow *flow);
void template_read_all(const struct template *template, const struct text *records, size_t count,
                       struct flow *flows);

/* The sampler that took a record, or that an options record describes. */
struct sampler_name {
    uint64_t id;
    uint32_t interface;
    bool has_id;
    bool has_interface;
};

struct sampler_name template_read_sampler(const struct template *template, struct text record);
