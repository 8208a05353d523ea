/* Big-endian numbers, as all flow protocols write them. */
#pragma once

#include "base/text.h"

static inline uint16_t get16(const char *at) {
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return GUINT16_FROM_BE(value);
}

static inline uint32_t get32(const char *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return GUINT32_FROM_BE(value);
}

/* Of 1 to 8 bytes, in padded memory. */
static inline uint64_t get_number(const char *at, size_t size) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return GUINT64_FROM_BE(value) >> (64 - 8 * size);
}

static inline void put_number(char *at, size_t size, uint64_t value) {
    for (; size--; value >>= 8)
        at[size] = (char)value;
}

static inline uint64_t largest_number(size_t size) {
    return UINT64_MAX >> (64 - 8 * size);
}

/* Moves the first `size` bytes of `rest` to `taken`. False if there are fewer. */
static inline bool take_bytes(struct text *rest, size_t size, struct text *taken) {
    if (size > rest->size)
        return false;
    *taken = (struct text){rest->data, size};
    *rest = (struct text){rest->data + size, rest->size - size};
    return true;
}

static inline bool is_all_zero(struct text bytes) {
    return !bytes.size || (!*bytes.data && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}
