/* Sorts the bytes with which messages start. Part of kernels.c. */
#pragma once

#include "scan/scan.h"
#include "scan/vector.h"

static inline void mark_half(const char *at, size_t size, struct head *head, size_t half) {
    uint64_t names = 0;
    for (size_t i = 0; i < 64; i += LANE_BYTES)
        names |= lane_name_bytes(lane_load(at + i)) << i;
    head->names[half] = names;
    head->spaces[half] = block_equal(at, ' ', 0) & bits_below(size);
    head->dots[half] = block_equal(at, '.', 0);
}

static inline void heads(const struct message *messages, size_t count, struct head *heads) {
    for (size_t i = 0; i < count; i++) {
        struct text text = messages[i].bytes;
        size_t skipped = MIN(text.size, 64);
        mark_half(text.data, text.size, &heads[i], 0);
        mark_half(text.data + skipped, text.size - skipped, &heads[i], 1);
    }
}
