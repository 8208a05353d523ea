/* Growing bytes for the hot path: appends inline, and keeps TEXT_PADDING after the end. */
#pragma once

#include "base/text.h"

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

/* Makes room for `more` bytes and returns where they go; the caller then adds to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more) {
    if (G_UNLIKELY(buffer->size + more >= buffer->capacity)) {
        buffer->capacity = MAX(2 * buffer->capacity, buffer->size + more + 1);
        buffer->data = g_realloc(buffer->data, buffer->capacity + TEXT_PADDING);
    }
    return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size) {
    char *end = buffer_reserve(buffer, size);
    if (size)
        memcpy(end, data, size);
    buffer->size += size;
}

static inline void buffer_add_text(struct buffer *buffer, struct text text) {
    buffer_add(buffer, text.data, text.size);
}

static inline struct text buffer_text(const struct buffer *buffer) {
    return (struct text){buffer->data, buffer->size};
}

static inline void buffer_free(struct buffer *buffer) {
    g_free(buffer->data);
    *buffer = (struct buffer){0};
}
