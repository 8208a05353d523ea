#include "spool/backlog.h"

#include "base/hash.h"

#include <fcntl.h>
#include <unistd.h>

enum { CURSOR_VERSION = 1 };
enum {
    STORED_VERSION,
    STORED_SEGMENT,
    STORED_OFFSET,
    STORED_DELIVERED,
    STORED_CHECKSUM,
    STORED_WORDS
};

static uint64_t checksum_of(const uint64_t *words) {
    return GUINT64_TO_LE(
        hash_text((struct text){(const char *)words, STORED_CHECKSUM * sizeof *words}, 0));
}

static int open_cursor(const char *directory, int flags) {
    g_autofree char *path = g_build_filename(directory, "cursor", NULL);
    return open(path, flags | O_CLOEXEC, 0600);
}

struct cursor cursor_read(const char *directory) {
    uint64_t words[STORED_WORDS];
    int fd = open_cursor(directory, O_RDONLY);
    bool sound = fd >= 0 && read(fd, words, sizeof words) == sizeof words &&
                 words[STORED_CHECKSUM] == checksum_of(words) &&
                 GUINT64_FROM_LE(words[STORED_VERSION]) == CURSOR_VERSION;
    if (fd >= 0)
        close(fd);
    if (!sound)
        return (struct cursor){0};
    return (struct cursor){GUINT64_FROM_LE(words[STORED_SEGMENT]),
                           GUINT64_FROM_LE(words[STORED_OFFSET]),
                           GUINT64_FROM_LE(words[STORED_DELIVERED])};
}

/* A cursor that is not saved repeats events after a restart, and loses none. */
static void move_cursor(struct backlog *backlog, struct cursor cursor) {
    backlog->cursor = cursor;
    uint64_t words[STORED_WORDS] = {GUINT64_TO_LE(CURSOR_VERSION), GUINT64_TO_LE(cursor.segment),
                                    GUINT64_TO_LE(cursor.offset), GUINT64_TO_LE(cursor.delivered)};
    words[STORED_CHECKSUM] = checksum_of(words);
    if (backlog->cursor_fd < 0)
        backlog->cursor_fd = open_cursor(backlog->journal.directory, O_WRONLY | O_CREAT);
    if (backlog->cursor_fd >= 0 && pwrite(backlog->cursor_fd, words, sizeof words, 0) < 0) {
        close(backlog->cursor_fd);
        backlog->cursor_fd = -1;
    }
}

/* Points the cursor into the first segment. */
static void align_cursor(struct backlog *backlog) {
    struct journal *journal = &backlog->journal;
    while (!journal_is_empty(journal) && journal_first(journal) < backlog->cursor.segment)
        journal_drop_first(journal);
    if (!journal_is_empty(journal) && journal_first(journal) != backlog->cursor.segment)
        backlog->cursor = (struct cursor){.segment = journal_first(journal)};
    else if (journal_is_empty(journal))
        backlog->cursor.delivered = 0;
}

void backlog_open(struct backlog *backlog, struct spool *spool, const char *directory) {
    *backlog = (struct backlog){.spool = spool, .cursor = cursor_read(directory), .cursor_fd = -1};
    struct journal *journal = &backlog->journal;
    spool_open_journal(spool, journal, directory, backlog->cursor.segment);
    align_cursor(backlog);
    for (size_t i = 0; i < journal->numbers->len; i++)
        backlog->events +=
            journal_count_events(journal, g_array_index(journal->numbers, uint64_t, i),
                                 i ? 0 : (off_t)backlog->cursor.offset);
    if (!backlog->events)
        backlog->cursor.delivered = 0;
}

void backlog_close(struct backlog *backlog) {
    journal_close(&backlog->journal);
    if (backlog->cursor_fd >= 0)
        close(backlog->cursor_fd);
}

static void drop_all(struct backlog *backlog) {
    while (!journal_is_empty(&backlog->journal))
        journal_drop_first(&backlog->journal);
    backlog->events = backlog->cursor.delivered = 0;
}

bool backlog_push(struct backlog *backlog, const struct block *block, GError **error) {
    if (!backlog->events) /* so that the cursor will point at this block */
        drop_all(backlog);
    if (!spool_append(backlog->spool, &backlog->journal, block, error))
        return false;
    if (!backlog->events) {
        backlog->first_end = backlog->journal.end;
        backlog->first_events = block->summary.events;
    }
    backlog->events += block->summary.events;
    align_cursor(backlog);
    return true;
}

static bool open_at_cursor(const struct backlog *backlog, struct segment_reader *reader) {
    g_autofree char *path = segment_path(backlog->journal.directory, backlog->cursor.segment);
    return segment_open(reader, path, (off_t)backlog->cursor.offset);
}

bool backlog_peek(struct backlog *backlog, struct block *block) {
    while (backlog->events && !journal_is_empty(&backlog->journal)) {
        struct segment_reader reader;
        bool loaded = false;
        if (open_at_cursor(backlog, &reader))
            while (!loaded && segment_next(&reader))
                loaded = segment_load(&reader, block);
        segment_close(&reader);
        if (reader.may_open_later)
            return false;
        backlog->first_end = reader.next;
        backlog->first_events = reader.summary.events;
        if (loaded && (uint64_t)reader.offset != backlog->cursor.offset)
            backlog->cursor = (struct cursor){backlog->cursor.segment, reader.offset, 0};
        if (loaded)
            return true;
        journal_drop_first(&backlog->journal);
        align_cursor(backlog);
    }
    drop_all(backlog);
    return false;
}

void backlog_note_delivered(struct backlog *backlog, uint64_t events) {
    move_cursor(backlog, (struct cursor){backlog->cursor.segment, backlog->cursor.offset, events});
}

void backlog_pop(struct backlog *backlog) {
    backlog->events -= MIN(backlog->events, backlog->first_events);
    move_cursor(backlog, (struct cursor){backlog->cursor.segment, backlog->first_end, 0});
    if (!backlog->events)
        drop_all(backlog);
}
