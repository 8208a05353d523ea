#include "spool/shelf.h"

#include "base/hash.h"
#include "spool/replay_ledger.h"

enum { MOST_PIECES = 1000000, MOST_LOADED = 32 * 1024 * 1024, EVENTS_IN_TURN = 512 };
enum { MOST_UNSTORED_PACED = 8 * 1024 * 1024 };

static const weir_time SHORTEST_PAUSE = 5 * MILLISECOND;
static const weir_time LONGEST_PAUSE = 200 * MILLISECOND;

/* One block of a queue. */
struct piece {
    struct place place; /* of its first record that has not left; segment 0 if not on disk */
    uint64_t records;
    struct buffer loaded; /* the records alone, since every source may have a piece in memory */
    size_t unread;        /* where among those that record starts */
};

struct queue {
    uint64_t key;
    GQueue pieces;
    struct block *filling;
    weir_time due;
    weir_time pause;
    enum weir_reason reason;
    char source[];
};

struct departure {
    struct place first;
    uint64_t count;
    weir_time time;
};

struct shelf {
    struct spool *spool;
    struct shelf_user user;
    struct journal journal;
    struct replay_ledger *ledger;
    uint64_t secret;
    GHashTable *queues;
    GHashTable *live; /* from a segment's number to how many of its records have not left */
    GArray *departures;
    size_t pieces;
    size_t unstored_pieces;
    _Atomic size_t unstored_paced_bytes;
    size_t loaded_bytes;
    struct record records[EVENTS_IN_TURN];
    struct event events[EVENTS_IN_TURN];
};

static struct queue *queue_for(struct shelf *shelf, const struct event *event) {
    uint64_t key = hash_text(event->source, shelf->secret + event->reason);
    struct queue *queue = g_hash_table_lookup(shelf->queues, &key);
    if (queue)
        return queue;
    queue = g_malloc0(sizeof *queue + event->source.size + 1);
    *queue = (struct queue){.key = key, .reason = event->reason};
    memcpy(queue->source, event->source.data, event->source.size);
    g_hash_table_add(shelf->queues, queue);
    return queue;
}

static struct piece *add_piece(struct shelf *shelf, struct queue *queue, struct place place) {
    struct piece *piece = g_memdup2(&(struct piece){.place = place}, sizeof *piece);
    g_queue_push_tail(&queue->pieces, piece);
    shelf->pieces++;
    return piece;
}

static void unload(struct shelf *shelf, struct piece *piece) {
    shelf->loaded_bytes -= piece->loaded.size;
    buffer_free(&piece->loaded);
}

/* Frees the rest of the block. */
static void take_records(struct shelf *shelf, struct piece *piece, struct block *block) {
    piece->loaded = block->records;
    shelf->loaded_bytes += piece->loaded.size;
    block->records = (struct buffer){0};
    block_free(block);
}

static void drop_first_piece(struct shelf *shelf, struct queue *queue) {
    g_autofree struct piece *piece = g_queue_pop_head(&queue->pieces);
    if (!piece->place.segment && queue->reason == WEIR_PRIORITY_PACED)
        shelf->unstored_paced_bytes -= piece->loaded.size;
    unload(shelf, piece);
    shelf->pieces--;
    shelf->unstored_pieces -= !piece->place.segment;
}

static uint64_t change_live(struct shelf *shelf, uint64_t segment, int64_t change) {
    void *key = GSIZE_TO_POINTER(segment);
    uint64_t live = GPOINTER_TO_SIZE(g_hash_table_lookup(shelf->live, key)) + change;
    if (live)
        g_hash_table_insert(shelf->live, key, GSIZE_TO_POINTER(live));
    else
        g_hash_table_remove(shelf->live, key);
    return live;
}

/* ---- Opening and filling ---- */

struct opening {
    struct shelf *shelf;
    struct browse browse;
};

static bool find_again(const struct event *event, const char *output, void *context) {
    (void)output;
    struct shelf *shelf = ((struct opening *)context)->shelf;
    struct place place = ((struct opening *)context)->browse.place;
    struct queue *queue = queue_for(shelf, event);
    struct piece *piece = g_queue_peek_tail(&queue->pieces);
    if (!piece || piece->place.segment != place.segment || piece->place.offset != place.offset)
        piece = add_piece(shelf, queue, place);
    piece->records = place.index + 1;
    change_live(shelf, place.segment, 1);
    shelf->user.found(event, shelf->user.context);
    return true;
}

struct shelf *shelf_open(struct spool *spool, const char *pipeline_directory,
                         struct shelf_user user) {
    g_autofree char *directory = spool_deferred_directory(pipeline_directory);
    struct shelf *shelf = g_new0(struct shelf, 1);
    shelf->spool = spool;
    shelf->user = user;
    shelf->ledger = replay_ledger_in(directory);
    shelf->secret = hash_new_secret();
    shelf->queues = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    shelf->live = g_hash_table_new(NULL, NULL);
    shelf->departures = g_array_new(FALSE, FALSE, sizeof(struct departure));
    spool_open_journal(spool, &shelf->journal, directory, 0);
    struct opening opening = {shelf,
                              {.since = INT64_MIN,
                               .until = INT64_MAX,
                               .reasons = HELD_REASONS,
                               .visit = find_again,
                               .context = &opening,
                               .with_marks = true}};
    spool_browse_deferred(pipeline_directory, &opening.browse);
    bool is_known = !opening.browse.met_newer_format && !opening.browse.unreadable;
    for (size_t i = shelf->journal.numbers->len; is_known && i--;) {
        uint64_t segment = g_array_index(shelf->journal.numbers, uint64_t, i);
        if (!change_live(shelf, segment, 0))
            journal_drop(&shelf->journal, segment);
    }
    return shelf;
}

static uint64_t count_records(const struct block *block) {
    uint64_t count = 0;
    struct record record = {0};
    for (struct record_cursor rest = block_records(block); record_next(&rest, &record);)
        count++;
    return count;
}

static bool store(struct shelf *shelf, struct queue *queue, GError **error) {
    struct block *block = g_steal_pointer(&queue->filling);
    struct journal *journal = &shelf->journal;
    bool stored = spool_append(shelf->spool, journal, block, error);
    struct place place = {journal->last_number, journal->last_offset, 0};
    struct piece *piece = add_piece(shelf, queue, stored ? place : (struct place){0});
    piece->records = count_records(block);
    take_records(shelf, piece, block);
    shelf->unstored_pieces += !stored;
    if (!stored && queue->reason == WEIR_PRIORITY_PACED)
        shelf->unstored_paced_bytes += piece->loaded.size;
    if (stored)
        change_live(shelf, place.segment, (int64_t)piece->records);
    if (stored && (queue->pieces.length > 1 || shelf->loaded_bytes > MOST_LOADED))
        unload(shelf, piece);
    return stored;
}

bool shelf_add(struct shelf *shelf, const struct block *block, struct block *rest, GError **error) {
    g_autoptr(GPtrArray) filled = g_ptr_array_new();
    struct record record = {0};
    for (struct record_cursor unread = block_records(block); record_next(&unread, &record);) {
        struct queue *queue = event_is_held(&record.event) ? queue_for(shelf, &record.event) : NULL;
        if (queue && !queue->filling) {
            queue->filling = block_new();
            g_ptr_array_add(filled, queue);
        }
        block_add(queue ? queue->filling : rest, &record.event);
    }
    bool stored = true;
    for (size_t i = 0; i < filled->len; i++)
        stored &= store(shelf, filled->pdata[i], stored ? error : NULL);
    return stored;
}

/* ---- Emptying ---- */

/* Returns false if that must be tried again later. A damaged block leaves no records. */
static bool load(struct shelf *shelf, struct piece *piece) {
    g_autofree char *path = segment_path(shelf->journal.directory, piece->place.segment);
    struct segment_reader reader;
    struct block *block = block_new();
    if (segment_open(&reader, path, (off_t)piece->place.offset) && segment_next(&reader) &&
        (uint64_t)reader.offset == piece->place.offset)
        segment_load(&reader, block);
    segment_close(&reader);
    take_records(shelf, piece, block);
    struct record_cursor rest = {buffer_text(&piece->loaded), 0};
    for (uint64_t i = 0; i < piece->place.index && record_next(&rest, shelf->records);)
        i++;
    piece->unread = rest.offset;
    return !reader.may_open_later;
}

static void depart(struct shelf *shelf, struct piece *piece, uint64_t count) {
    struct departure departure = {piece->place, count, clock_monotonic()};
    if (count && piece->place.segment)
        g_array_append_val(shelf->departures, departure);
    piece->place.index += count;
}

/* Returns whether all that was offered was taken. */
static bool offer_piece(struct shelf *shelf, struct queue *queue, struct piece *piece) {
    size_t ends[EVENTS_IN_TURN];
    size_t count = 0;
    /* A queue that had to wait can mostly send only a few. */
    size_t most = queue->pause > SHORTEST_PAUSE ? EVENTS_IN_TURN / 16 : EVENTS_IN_TURN;
    if (!piece->loaded.size && !load(shelf, piece)) {
        queue->pause = LONGEST_PAUSE;
        return false;
    }
    struct record_cursor rest = {buffer_text(&piece->loaded), piece->unread};
    for (; count < most && record_next(&rest, &shelf->records[count]); count++) {
        shelf->events[count] = shelf->records[count].event;
        ends[count] = rest.offset;
    }
    if (!count) {
        uint64_t lost = piece->records - piece->place.index;
        shelf->user.lost(text_of(queue->source), queue->reason, lost, shelf->user.context);
        depart(shelf, piece, lost);
        return true;
    }
    size_t taken = shelf->user.take(shelf->events, count, shelf->user.context);
    piece->unread = taken ? ends[taken - 1] : piece->unread;
    depart(shelf, piece, taken);
    queue->pause = taken == count ? 0
                   : taken        ? MAX(queue->pause / 2, SHORTEST_PAUSE)
                                  : CLAMP(2 * queue->pause, SHORTEST_PAUSE, LONGEST_PAUSE);
    return taken == count;
}

static void serve(struct shelf *shelf, struct queue *queue, weir_time now) {
    struct piece *piece = g_queue_peek_head(&queue->pieces);
    queue->due = offer_piece(shelf, queue, piece) ? now : now + queue->pause;
    if (piece->place.index >= piece->records)
        drop_first_piece(shelf, queue);
    else if (piece->place.segment && shelf->loaded_bytes > MOST_LOADED)
        unload(shelf, piece);
}

static void strike_off(struct shelf *shelf, bool all) {
    size_t count = 0;
    for (; count < shelf->departures->len; count++) {
        const struct departure *left = &g_array_index(shelf->departures, struct departure, count);
        if (!all && !shelf->user.is_safe(left->time, shelf->user.context))
            break;
        /* A departure that cannot be noted is repeated after a restart, and nothing is lost. */
        if (change_live(shelf, left->first.segment, -(int64_t)left->count))
            replay_ledger_add_run(shelf->ledger, left->first, left->count, NULL);
        else
            journal_drop(&shelf->journal, left->first.segment);
    }
    g_array_remove_range(shelf->departures, 0, count);
}

/* Half the spool is left to the outputs, so that one source's excess cannot stop the others. */
static bool has_room(const struct shelf *shelf) {
    return !shelf->unstored_pieces && shelf->pieces < MOST_PIECES &&
           shelf->journal.bytes < spool_max_size(shelf->spool) / 2;
}

bool shelf_is_full(const struct shelf *shelf) {
    return shelf->unstored_paced_bytes >= MOST_UNSTORED_PACED;
}

struct shelf_round shelf_offer(struct shelf *shelf, weir_time now) {
    struct shelf_round round = {!shelf->pieces, INT64_MAX};
    GHashTableIter each;
    g_hash_table_iter_init(&each, shelf->queues);
    for (struct queue *queue; g_hash_table_iter_next(&each, (void **)&queue, NULL);) {
        if (queue->due <= now)
            serve(shelf, queue, now);
        if (queue->pieces.length) {
            round.next = MIN(round.next, queue->due);
        } else {
            round.is_hungry = true;
            g_hash_table_iter_remove(&each);
        }
    }
    strike_off(shelf, false);
    if (shelf->departures->len)
        round.next = MIN(round.next, now + LONGEST_PAUSE);
    shelf->user.set_room(has_room(shelf), shelf->user.context);
    return round;
}

bool shelf_sync(struct shelf *shelf, GError **error) {
    return journal_sync(&shelf->journal, error);
}

uint64_t shelf_close(struct shelf *shelf, bool is_all_safe) {
    if (is_all_safe)
        strike_off(shelf, true);
    uint64_t lost = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, shelf->queues);
    for (struct queue *queue; g_hash_table_iter_next(&each, (void **)&queue, NULL);) {
        for (struct piece *piece; (piece = g_queue_peek_head(&queue->pieces));) {
            lost += piece->place.segment ? 0 : piece->records - piece->place.index;
            drop_first_piece(shelf, queue);
        }
    }
    g_hash_table_unref(shelf->queues);
    g_hash_table_unref(shelf->live);
    g_array_unref(shelf->departures);
    replay_ledger_close(shelf->ledger);
    journal_close(&shelf->journal);
    g_free(shelf);
    return lost;
}
