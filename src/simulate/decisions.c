#include "simulate/decisions.h"

#include "base/json.h"
#include "gate/event_line.h"

#include <errno.h>
#include <stdio.h>

struct decisions {
    const char *path;
    FILE **files; /* the first is the real one */
    size_t file_count;
    uint64_t written;
    int failure;
    struct buffer lines;
};

struct decisions *decisions_open(const char *path, size_t input_count, GError **error) {
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (!file) {
        fail_errno(error, "cannot write %s", path);
        return NULL;
    }
    struct decisions *decisions = g_new(struct decisions, 1);
    *decisions = (struct decisions){path, g_new0(FILE *, input_count), .file_count = input_count};
    decisions->files[0] = file;
    return decisions;
}

static void start_line(struct decisions *decisions) {
    JSON_WRITE_RAW(&decisions->lines, "{\"n\":");
    json_write_count(&decisions->lines, ++decisions->written);
    JSON_WRITE_RAW(&decisions->lines, ",");
}

static void write_lines(struct decisions *decisions, FILE *file) {
    struct buffer *lines = &decisions->lines;
    if (!file || fwrite(lines->data, 1, lines->size, file) != lines->size)
        decisions->failure = errno;
    lines->size = 0;
}

void decisions_add(struct decisions *decisions, size_t input, const struct event *events,
                   size_t count) {
    struct buffer *out = &decisions->lines;
    for (const struct event *event = events; event < events + count; event++) {
        if (event->flags & EVENT_CONTROL)
            continue;
        if (!input)
            start_line(decisions);
        event_write_fields(out, event);
        if (event->shadow_reason) {
            JSON_WRITE_RAW(out, ",\"shadow_reason\":");
            json_write_string(out, text_of(weir_reason_name(event->shadow_reason)));
        }
        if (event->arrival.monotonic != event->arrival.wall) {
            JSON_WRITE_RAW(out, ",\"judged_at\":");
            json_write_seconds(out, event->arrival.monotonic);
        }
        JSON_WRITE_RAW(out, "}\n");
    }
    if (!decisions->files[input])
        decisions->files[input] = tmpfile();
    write_lines(decisions, decisions->files[input]);
}

static void append_waiting(struct decisions *decisions, FILE *waiting) {
    char *line = NULL;
    size_t capacity = 0;
    if (fseek(waiting, 0, SEEK_SET) != 0)
        decisions->failure = errno;
    for (ssize_t size; (size = getline(&line, &capacity, waiting)) > 0;) {
        start_line(decisions);
        buffer_add(&decisions->lines, line, size);
        write_lines(decisions, decisions->files[0]);
    }
    free(line);
    fclose(waiting);
}

bool decisions_close(struct decisions *decisions, GError **error) {
    FILE *file = decisions->files[0];
    for (size_t i = 1; i < decisions->file_count; i++)
        if (decisions->files[i])
            append_waiting(decisions, decisions->files[i]);
    if ((file == stdout ? fflush(file) : fclose(file)) != 0)
        decisions->failure = errno;
    errno = decisions->failure;
    bool written = !errno || fail_errno(error, "cannot write %s", decisions->path);
    buffer_free(&decisions->lines);
    g_free(decisions->files);
    g_free(decisions);
    return written;
}
