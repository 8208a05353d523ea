#include "simulate/capture/fragments.h"

#include "base/buffer.h"
#include "base/hash.h"

enum { MOST_PENDING = 1024, LARGEST_PACKET = 65536, UNIT = 8 };

/* As in Linux. After that an id may stand for another packet. */
static const weir_time PATIENCE = 30 * WEIR_SECOND;

struct assembly {
    uint64_t key;
    GList in_age_order;
    weir_time started;
    size_t size; /* 0 until the last fragment is seen */
    size_t units_from_start;
    struct buffer bytes;
    bool has_unit[LARGEST_PACKET / UNIT];
};

struct fragments {
    GHashTable *pending;
    GQueue oldest_first;
    struct buffer whole;
    uint64_t *incomplete;
};

struct fragments *fragments_new(uint64_t *incomplete) {
    struct fragments *fragments = g_new0(struct fragments, 1);
    fragments->pending = g_hash_table_new(g_int64_hash, g_int64_equal);
    fragments->incomplete = incomplete;
    return fragments;
}

static void forget(struct fragments *fragments, struct assembly *assembly) {
    g_hash_table_remove(fragments->pending, &assembly->key);
    g_queue_unlink(&fragments->oldest_first, &assembly->in_age_order);
    buffer_free(&assembly->bytes);
    g_free(assembly);
}

static void give_up(struct fragments *fragments, weir_time started_before) {
    for (struct assembly *oldest; (oldest = g_queue_peek_head(&fragments->oldest_first));) {
        if (oldest->started >= started_before && fragments->oldest_first.length <= MOST_PENDING)
            return;
        forget(fragments, oldest);
        ++*fragments->incomplete;
    }
}

void fragments_free(struct fragments *fragments) {
    give_up(fragments, INT64_MAX);
    g_hash_table_unref(fragments->pending);
    buffer_free(&fragments->whole);
    g_free(fragments);
}

static struct assembly *assembly_for(struct fragments *fragments, const struct packet *packet,
                                     weir_time now) {
    struct address ends[] = {packet->from, packet->to};
    uint64_t key = hash_text((struct text){(const char *)ends, sizeof ends},
                             (uint64_t)packet->fragment_id << 8 | packet->protocol);
    struct assembly *assembly = g_hash_table_lookup(fragments->pending, &key);
    if (assembly)
        return assembly;
    assembly = g_new0(struct assembly, 1);
    assembly->key = key;
    assembly->started = now;
    assembly->in_age_order.data = assembly;
    g_hash_table_insert(fragments->pending, &assembly->key, assembly);
    g_queue_push_tail_link(&fragments->oldest_first, &assembly->in_age_order);
    return assembly;
}

static void place(struct assembly *assembly, const struct packet *fragment, size_t end) {
    buffer_reserve(&assembly->bytes, end);
    memcpy(assembly->bytes.data + fragment->fragment_offset, fragment->payload.data,
           fragment->payload.size);
    if (!fragment->more_fragments)
        assembly->size = end;
    size_t end_unit = (end + (fragment->more_fragments ? 0 : UNIT - 1)) / UNIT;
    for (size_t unit = fragment->fragment_offset / UNIT; unit < end_unit; unit++)
        assembly->has_unit[unit] = true;
    while (assembly->units_from_start < G_N_ELEMENTS(assembly->has_unit) &&
           assembly->has_unit[assembly->units_from_start])
        assembly->units_from_start++;
}

bool fragments_add(struct fragments *fragments, struct packet *packet, weir_time now) {
    give_up(fragments, now - PATIENCE);
    struct assembly *assembly = assembly_for(fragments, packet, now);
    size_t end = packet->fragment_offset + packet->payload.size;
    if (packet->missing || end > LARGEST_PACKET || (assembly->size && end > assembly->size))
        return false;
    place(assembly, packet, end);
    if (!assembly->size || assembly->units_from_start * UNIT < assembly->size)
        return false;
    buffer_free(&fragments->whole);
    fragments->whole = assembly->bytes;
    assembly->bytes = (struct buffer){0};
    packet->payload = (struct text){fragments->whole.data, assembly->size};
    forget(fragments, assembly);
    return true;
}
