/* What each exporter has said about its records: templates and the sampling interval. Bounded,
 * and shared by threads. */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "format/flow/wire/template.h"

enum { MOST_TEMPLATES = 1024 }; /* for one exporter */

struct exporters;

struct exporter_counts {
    size_t exporters;
    size_t templates;
    uint64_t evicted_templates;
    uint64_t changes;
};

struct exporters *exporters_new(size_t capacity);
void exporters_free(struct exporters *exporters);
struct exporter_counts exporters_count(struct exporters *exporters);

/* Returns a reference, or NULL. Sets `sampling` if the exporter has announced an interval. */
struct template *exporters_find(struct exporters *exporters, const struct exporter_key *key,
                                unsigned id, weir_time now, uint32_t *sampling);

/* `template` may be NULL, and `sampling` 0. */
void exporters_learn(struct exporters *exporters, const struct exporter_key *key,
                     struct template *template, uint32_t sampling, weir_time now);

/* What an IPFIX message holds, beside its sequence number. */
struct message_count {
    uint32_t sequence;
    uint32_t records;
    uint32_t options_records;
};

/* Follows an IPFIX exporter's sequence numbers, and returns whether they leave options records out.
 * RFC 7011 counts those, but softflowd and nfcapd do not. */
bool exporters_skip_options(struct exporters *exporters, const struct exporter_key *key,
                            struct message_count count, weir_time now);

void exporters_write(struct exporters *exporters, struct buffer *out);
void exporters_restore(struct exporters *exporters, struct text in, weir_time now);
