/* What the fuzz targets share. */
#pragma once

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

/* libFuzzer calls this. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

static inline void require(bool holds, const char *condition, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

/* An input is a run of pieces with this between them, as in seeds.py. Unlike a size in front of
 * each piece, it survives a mutation that inserts or removes bytes. */
#define CUT "<cut>"

static inline struct text take_piece(struct text *rest) {
    const char *cut = memmem(rest->data, rest->size, CUT, strlen(CUT));
    struct text piece = cut ? text_between(rest->data, cut) : *rest;
    *rest = text_after(*rest, piece.size + strlen(CUT));
    return piece;
}

/* 0 once the input is used up. */
static inline uint8_t take_byte(struct text *rest) {
    uint8_t byte = rest->size ? *rest->data : 0;
    *rest = text_after(*rest, 1);
    return byte;
}

/* With the padding that readers are promised and not a byte more. It is filled with bytes that mean
 * something to them, so a reader that heeds the padding goes astray. */
static inline char *padded_copy(struct text text) {
    static const char bait[] = "\"\\1 \n]}:";
    char *copy = g_malloc(text.size + TEXT_PADDING);
    memcpy(copy, text.data, text.size);
    for (size_t i = 0; i < TEXT_PADDING; i++)
        copy[text.size + i] = bait[(text.size + i) % strlen(bait)];
    return copy;
}
