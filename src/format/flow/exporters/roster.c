#include "format/flow/exporters/roster.h"

#include "base/hash.h"

static const weir_time PROBATION = 10 * WEIR_SECOND;
static const weir_time LONGEST_SILENCE = 3600 * WEIR_SECOND;

static guint stored_hash(const void *member) {
    return ((const struct member *)member)->hash;
}

static gboolean have_same_key(const void *a, const void *b) {
    return memcmp(&((const struct member *)a)->key, &((const struct member *)b)->key,
                  sizeof(struct exporter_key)) == 0;
}

static guint hash_of(const struct roster *roster, const struct exporter_key *key) {
    return (guint)hash_text((struct text){(const char *)key, sizeof *key}, roster->secret);
}

void roster_init(struct roster *roster, size_t capacity, member_release *release, void *context) {
    *roster = (struct roster){.members = g_hash_table_new(stored_hash, have_same_key),
                              .capacity = capacity,
                              .secret = hash_new_secret(),
                              .release = release,
                              .context = context};
}

void roster_destroy(struct roster *roster) {
    while (roster_evict(roster, NULL, 0))
        continue;
    g_hash_table_unref(roster->members);
}

struct member *roster_find(struct roster *roster, const struct exporter_key *key, weir_time now) {
    struct member wanted = {.key = *key, .hash = hash_of(roster, key)};
    struct member *member = g_hash_table_lookup(roster->members, &wanted);
    if (!member)
        return NULL;
    g_queue_unlink(&roster->queues[member->is_established], &member->link);
    member->last_seen = MAX(member->last_seen, now);
    member->is_established |= now - member->joined >= PROBATION;
    g_queue_push_tail_link(&roster->queues[member->is_established], &member->link);
    return member;
}

void roster_add(struct roster *roster, struct member *member, weir_time now) {
    if (g_hash_table_size(roster->members) >= roster->capacity)
        roster_evict(roster, NULL, now);
    member->hash = hash_of(roster, &member->key);
    member->link = (GList){.data = member};
    member->joined = member->last_seen = now;
    g_hash_table_add(roster->members, member);
    g_queue_push_tail_link(&roster->queues[member->is_established], &member->link);
}

static struct member *longest_silent(const GQueue *queue, const struct member *spared) {
    GList *link = queue->head && queue->head->data == spared ? queue->head->next : queue->head;
    return link ? link->data : NULL;
}

bool roster_evict(struct roster *roster, const struct member *spared, weir_time now) {
    struct member *member = longest_silent(&roster->queues[false], spared);
    struct member *established = longest_silent(&roster->queues[true], spared);
    if (!member || (established && now - established->last_seen >= LONGEST_SILENCE))
        member = established;
    if (!member)
        return false;
    g_queue_unlink(&roster->queues[member->is_established], &member->link);
    g_hash_table_remove(roster->members, member);
    roster->release(member, roster->context);
    return true;
}
