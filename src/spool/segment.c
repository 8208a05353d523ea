#include "spool/segment.h"

#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lz4.h>
#include <sys/stat.h>
#include <unistd.h>

/* A block has the oldest version that can hold its records. */
enum { FIRST_VERSION = 1, VERSION_WITH_TAGS = 2, VERSION_WITH_SHORT_RECORDS = 3 };
enum { ACCELERATION = 8, ACCELERATION_IN_HASTE = 40, SEARCH_STEP = 64 * 1024 };

static const char MAGIC[4] = {'W', 'E', 'I', 'R'};

struct __attribute__((packed)) block_head {
    char magic[4];
    uint32_t version;
    uint32_t raw_size;
    uint32_t stored_size;
    uint32_t events;
    uint32_t reasons;
    int64_t first_wall;
    int64_t last_wall;
    uint64_t body_checksum;
    uint64_t head_checksum;
};

/* Seeded with the offset, so that a header inside an event's text is never taken for real. */
static uint64_t checksum_of(const struct block_head *head, off_t offset) {
    struct text covered = {(const char *)head, offsetof(struct block_head, head_checksum)};
    return GUINT64_TO_LE(hash_text(covered, offset));
}

static uint32_t version_of(const struct block *block) {
    if (block->has_short_records)
        return VERSION_WITH_SHORT_RECORDS;
    return block->has_tags ? VERSION_WITH_TAGS : FIRST_VERSION;
}

void segment_pack(const struct block *block, bool in_haste, struct buffer *packed) {
    int raw_size = (int)block->records.size;
    int room = LZ4_compressBound(raw_size);
    packed->size = 0;
    struct block_head *head = (struct block_head *)buffer_reserve(packed, sizeof *head + room);
    char *body = (char *)(head + 1);
    int stored_size = LZ4_compress_fast(block->records.data, body, raw_size, room,
                                        in_haste ? ACCELERATION_IN_HASTE : ACCELERATION);
    *head = (struct block_head){
        .version = GUINT32_TO_LE(version_of(block)),
        .raw_size = GUINT32_TO_LE(raw_size),
        .stored_size = GUINT32_TO_LE(stored_size),
        .events = GUINT32_TO_LE(block->summary.events),
        .reasons = GUINT32_TO_LE(block->summary.reasons),
        .first_wall = GINT64_TO_LE(block->summary.first_wall),
        .last_wall = GINT64_TO_LE(block->summary.last_wall),
        .body_checksum = GUINT64_TO_LE(hash_text((struct text){body, stored_size}, 0)),
    };
    memcpy(head->magic, MAGIC, sizeof MAGIC);
    packed->size = sizeof *head + stored_size;
}

void segment_seal(struct buffer *packed, off_t offset) {
    struct block_head *head = (struct block_head *)packed->data;
    head->head_checksum = checksum_of(head, offset);
}

bool segment_open(struct segment_reader *reader, const char *path, off_t offset) {
    *reader = (struct segment_reader){.fd = open(path, O_RDONLY | O_CLOEXEC), .next = offset};
    reader->may_open_later =
        reader->fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM);
    return reader->fd >= 0;
}

void segment_close(struct segment_reader *reader) {
    if (reader->fd >= 0)
        close(reader->fd);
    reader->fd = -1;
    buffer_free(&reader->stored);
}

/* Moves to the next place that could start a block, or to near the end. */
static void search_on(struct segment_reader *reader) {
    char *window = buffer_reserve(&reader->stored, SEARCH_STEP);
    ssize_t size = pread(reader->fd, window, SEARCH_STEP, ++reader->next);
    if (size < (ssize_t)sizeof MAGIC)
        return;
    const char *found = memmem(window, size, MAGIC, sizeof MAGIC);
    reader->next += found ? found - window : size - (ssize_t)sizeof MAGIC;
}

static bool accept_head(struct segment_reader *reader, const struct block_head *head) {
    struct stat status;
    off_t end = reader->next + (off_t)sizeof *head + GUINT32_FROM_LE(head->stored_size);
    reader->from_newer_weir = GUINT32_FROM_LE(head->version) > VERSION_WITH_SHORT_RECORDS;
    if (reader->from_newer_weir || fstat(reader->fd, &status) < 0 || status.st_size < end)
        return false;
    reader->summary =
        (struct block_summary){GUINT32_FROM_LE(head->events), GUINT32_FROM_LE(head->reasons),
                               GINT64_FROM_LE(head->first_wall), GINT64_FROM_LE(head->last_wall)};
    reader->raw_size = GUINT32_FROM_LE(head->raw_size);
    reader->stored_size = GUINT32_FROM_LE(head->stored_size);
    reader->checksum = GUINT64_FROM_LE(head->body_checksum);
    reader->offset = reader->next;
    reader->next = end;
    return true;
}

bool segment_next(struct segment_reader *reader) {
    struct block_head head;
    for (bool searching = false; pread(reader->fd, &head, sizeof head, reader->next) == sizeof head;
         searching = true) {
        if (head.head_checksum == checksum_of(&head, reader->next))
            return accept_head(reader, &head);
        reader->damaged_places += !searching;
        search_on(reader);
    }
    return false;
}

/* LZ4 cannot do better than 255 to 1, so a header that claims more gets no memory for it. */
static bool has_possible_size(const struct segment_reader *reader) {
    return reader->raw_size <= MIN((uint64_t)reader->stored_size * 255, LZ4_MAX_INPUT_SIZE);
}

bool segment_load(struct segment_reader *reader, struct block *block) {
    struct text stored = {buffer_reserve(&reader->stored, reader->stored_size),
                          reader->stored_size};
    block_clear(block);
    bool sound =
        pread(reader->fd, reader->stored.data, stored.size, reader->next - (off_t)stored.size) ==
            (ssize_t)stored.size &&
        hash_text(stored, 0) == reader->checksum && has_possible_size(reader) &&
        LZ4_decompress_safe(stored.data, buffer_reserve(&block->records, reader->raw_size),
                            (int)stored.size, (int)reader->raw_size) == (int)reader->raw_size;
    reader->damaged_places += !sound;
    if (sound) {
        block->records.size = reader->raw_size;
        block->summary = reader->summary;
    }
    return sound;
}

char *segment_path(const char *directory, uint64_t number) {
    return g_strdup_printf("%s/%012" PRIu64 ".seg", directory, number);
}

char *segment_ledger_path(const char *directory, uint64_t number) {
    return g_strdup_printf("%s/%012" PRIu64 ".replayed-1", directory, number);
}

char *segment_index_path(const char *directory, uint64_t number) {
    return g_strdup_printf("%s/%012" PRIu64 ".sources-1", directory, number);
}

static int ascending(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

GArray *segment_numbers(const char *directory) {
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        char *suffix;
        uint64_t number = g_ascii_strtoull(name, &suffix, 10);
        if (number && strcmp(suffix, ".seg") == 0)
            g_array_append_val(numbers, number);
    }
    g_array_sort(numbers, ascending);
    return numbers;
}
