/* A bounded table of exporters. When it is full, newcomers displace each other, so that forged
 * senders cannot push out an exporter that has kept sending. */
#pragma once

#include "base/clock.h"
#include "format/flow/wire/header.h"

/* The first member of whatever a roster holds. */
struct member {
    struct exporter_key key;
    guint hash;
    GList link;
    weir_time joined;
    weir_time last_seen;
    bool is_established;
};

typedef void member_release(struct member *member, void *context);

struct roster {
    GHashTable *members;
    GQueue queues[2]; /* newcomers, then the established; the longest silent comes first */
    size_t capacity;
    uint64_t secret;
    member_release *release;
    void *context;
};

void roster_init(struct roster *roster, size_t capacity, member_release *release, void *context);
void roster_destroy(struct roster *roster);

/* NULL if it is absent; otherwise notes that it was seen. */
struct member *roster_find(struct roster *roster, const struct exporter_key *key, weir_time now);

/* `member` has its key, and may already be established. Another may be released for it. */
void roster_add(struct roster *roster, struct member *member, weir_time now);

/* Releases the member with the weakest claim, other than `spared`. False if there is none. */
bool roster_evict(struct roster *roster, const struct member *spared, weir_time now);
