#include "cli/spool_list.h"

#include "base/hash.h"
#include "base/timestamp.h"
#include "cli/cli.h"

#include <stdio.h>

enum { MOST_ROWS = 100000, ROWS_PRINTED = 50 };

struct row {
    uint64_t key;
    const char *pipeline;
    const char *reason;
    uint64_t events;
    uint64_t bytes;
    weir_time first;
    weir_time last;
    char source[];
};

struct spool_list {
    GHashTable *by_key;
    GPtrArray *rows;
    uint64_t events;
};

struct spool_list *spool_list_new(void) {
    struct spool_list *list = g_new(struct spool_list, 1);
    *list = (struct spool_list){g_hash_table_new(g_int64_hash, g_int64_equal),
                                g_ptr_array_new_with_free_func(g_free), 0};
    return list;
}

static struct row *row_for(struct spool_list *list, const char *pipeline, struct text source,
                           const char *reason) {
    uint64_t key = hash_text(source, (uintptr_t)pipeline * 31 + (uintptr_t)reason);
    struct row *row = g_hash_table_lookup(list->by_key, &key);
    if (row)
        return row;
    row = g_malloc0(sizeof *row + source.size + 1);
    *row = (struct row){key, pipeline, reason, .first = INT64_MAX};
    memcpy(row->source, source.data, source.size);
    g_hash_table_insert(list->by_key, &row->key, row);
    g_ptr_array_add(list->rows, row);
    return row;
}

void spool_list_add(struct spool_list *list, const char *pipeline, const struct event *event,
                    bool waiting) {
    struct row *row =
        row_for(list, pipeline, list->rows->len < MOST_ROWS ? event->source : TEXT("(others)"),
                waiting ? "(waiting)" : weir_reason_name(event->reason));
    row->events++;
    row->bytes += event->payload.size;
    row->first = MIN(row->first, event->arrival.wall);
    row->last = MAX(row->last, event->arrival.wall);
    list->events++;
}

static int by_events_descending(const void *left, const void *right) {
    uint64_t a = (*(const struct row *const *)left)->events;
    uint64_t b = (*(const struct row *const *)right)->events;
    return (a < b) - (a > b);
}

static void print_row(const struct row *row, bool as_json) {
    char first[RFC3339_SIZE];
    char last[RFC3339_SIZE];
    timestamp_format(row->first, first);
    timestamp_format(row->last, last);
    g_autofree char *source = text_printable(text_of(row->source));
    if (!as_json) {
        printf("%-12s %-20s %12s %10s  %.19sZ  %.19sZ  %s\n", row->pipeline, row->reason,
               as_count((double)row->events).text, as_size((double)row->bytes).text, first, last,
               source);
        return;
    }
    g_autoptr(json_t) object =
        json_pack("{ss ss ss sI sI ss ss}", "pipeline", row->pipeline, "source", source, "reason",
                  row->reason, "events", (json_int_t)row->events, "bytes", (json_int_t)row->bytes,
                  "first", first, "last", last);
    print_json(object);
}

void spool_list_print(struct spool_list *list, uint64_t bytes_on_disk, bool as_json) {
    g_ptr_array_sort(list->rows, by_events_descending);
    size_t shown = as_json ? list->rows->len : MIN(list->rows->len, ROWS_PRINTED);
    if (shown && !as_json)
        printf("%-12s %-20s %12s %10s  %-20s  %-20s  %s\n", "PIPELINE", "REASON", "EVENTS", "SIZE",
               "FIRST", "LAST", "SOURCE");
    for (size_t i = 0; i < shown; i++)
        print_row(list->rows->pdata[i], as_json);
    if (shown < list->rows->len)
        printf("and %zu more rows; narrow it down, or use --json\n", list->rows->len - shown);
    if (!as_json)
        printf("%s events; the spool takes %s on disk.\n", as_count((double)list->events).text,
               as_size((double)bytes_on_disk).text);
    g_hash_table_unref(list->by_key);
    g_ptr_array_unref(list->rows);
    g_free(list);
}
