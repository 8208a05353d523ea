#include "spool/browse.h"

#include "spool/backlog.h"
#include "spool/replay_ledger.h"

#include <errno.h>
#include <unistd.h>

static bool is_selected(const struct browse *browse, weir_time first, weir_time last,
                        uint32_t reasons) {
    return last >= browse->since && first < browse->until && reasons & browse->reasons;
}

static bool visit_block(const struct block *block, uint64_t skipped, const char *output,
                        struct browse *browse) {
    struct record record = {0};
    struct record_cursor rest = block_records(block);
    for (uint64_t i = 0; record_next(&rest, &record); i++) {
        const struct event *event = &record.event;
        browse->place.index = i;
        if (i >= skipped && !(browse->gone && replay_ledger_has(browse->gone, browse->place)) &&
            (browse->with_marks || !(event->flags & EVENT_MARK)) &&
            is_selected(browse, event->arrival.wall, event->arrival.wall, 1U << event->reason) &&
            !browse->visit(event, output, browse->context))
            return false;
    }
    return true;
}

static bool find_wanted_block(struct segment_reader *reader, GHashTable *unwanted) {
    for (void *end; (end = g_hash_table_lookup(unwanted, GSIZE_TO_POINTER(reader->next)));)
        reader->next = (off_t)GPOINTER_TO_SIZE(end);
    return segment_next(reader);
}

static bool visit_segment(const char *directory, struct cursor from, const char *output,
                          struct browse *browse) {
    g_autofree char *path = segment_path(directory, browse->place.segment);
    g_autoptr(GHashTable) unwanted = source_index_unwanted(directory, browse->place.segment,
                                                           browse->wants, browse->wants_context);
    struct segment_reader reader;
    if (!segment_open(&reader, path, (off_t)from.offset)) {
        browse->unreadable |= errno != ENOENT; /* else the relay has just removed it */
        return true;
    }
    struct block *block = block_new();
    bool go_on = true;
    for (; go_on && find_wanted_block(&reader, unwanted); from.delivered = 0) {
        const struct block_summary *summary = &reader.summary;
        browse->place.offset = reader.offset;
        if (is_selected(browse, summary->first_wall, summary->last_wall, summary->reasons) &&
            segment_load(&reader, block))
            go_on = visit_block(block, from.delivered, output, browse);
    }
    browse->bytes += reader.next;
    browse->damaged_places += reader.damaged_places;
    browse->met_newer_format |= reader.from_newer_weir;
    block_free(block);
    segment_close(&reader);
    return go_on;
}

static bool visit_journal(const char *directory, struct cursor cursor, const char *output,
                          struct browse *browse) {
    g_autoptr(GArray) numbers = segment_numbers(directory);
    for (size_t i = 0; i < numbers->len; i++) {
        uint64_t number = g_array_index(numbers, uint64_t, i);
        browse->place.segment = number;
        struct cursor from = number == cursor.segment ? cursor : (struct cursor){0};
        bool is_ours = !browse->shares || number % browse->shares == browse->share;
        if (is_ours && number >= cursor.segment && !visit_segment(directory, from, output, browse))
            return false;
    }
    return true;
}

bool spool_browse_deferred(const char *directory, struct browse *browse) {
    g_autofree char *deferred = spool_deferred_directory(directory);
    browse->gone = replay_ledger_in(deferred);
    bool go_on = visit_journal(deferred, (struct cursor){0}, NULL, browse);
    g_clear_pointer(&browse->gone, replay_ledger_close);
    return go_on;
}

void spool_browse(const char *directory, struct browse *browse) {
    g_autofree char *rejected = spool_rejected_directory(directory);
    g_autofree char *waiting = spool_waiting_directory(directory);
    g_autoptr(GDir) outputs = g_dir_open(waiting, 0, NULL);
    browse->unreadable |= access(directory, R_OK | X_OK) < 0 && errno != ENOENT;
    struct cursor start = {browse->start.segment, browse->start.offset, 0};
    bool go_on = visit_journal(rejected, start, NULL, browse) && !browse->only_rejected &&
                 spool_browse_deferred(directory, browse);
    for (const char *output; go_on && outputs && (output = g_dir_read_name(outputs));) {
        for (enum weir_lane lane = 0; go_on && lane < WEIR_LANES; lane++) {
            g_autofree char *lane_directory = spool_lane_directory(directory, output, lane);
            go_on = visit_journal(lane_directory, cursor_read(lane_directory), output, browse);
        }
    }
}
