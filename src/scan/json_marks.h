/* Finds the structure of JSON, 64 bytes at a time. Part of kernels.c. */
#pragma once

#include "scan/scan.h"
#include "scan/vector.h"

/* Each bit becomes the parity of itself and all below it. */
static inline uint64_t running_parity(uint64_t bits) {
#ifdef __PCLMUL__
    return _mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
#else
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
#endif
}

/* The bytes that follow a backslash which is not itself escaped. */
static inline uint64_t escaped_bytes(uint64_t backslashes, uint64_t *carry) {
    uint64_t escaped = *carry;
    *carry = 0;
    for (backslashes &= ~escaped; backslashes; backslashes &= ~escaped) {
        uint64_t first = backslashes & -backslashes;
        *carry = first >> 63;
        escaped |= first << 1;
        backslashes ^= first;
    }
    return escaped;
}

static inline void json_marks(struct text text, struct json_carry *carry,
                              struct json_marks *marks) {
    struct json_carry state = *carry;
    size_t count = 0;
    uint64_t any_backslashes = 0;
    for (size_t offset = 0; offset < text.size; offset += 64) {
        const char *at = text.data + offset;
        uint64_t inside = bits_below(text.size - offset);
        uint64_t backslashes = block_equal(at, '\\', 0) & inside;
        uint64_t quotes = block_equal(at, '"', 0) & ~escaped_bytes(backslashes, &state.escaped);
        uint64_t in_string = running_parity(quotes) ^ state.in_string;
        state.in_string = -(in_string >> 63);
        /* Brackets differ from braces in one bit. */
        uint64_t structure =
            block_equal(at, '{', 0x20) | block_equal(at, '}', 0x20) | block_equal(at, ':', 0);
        uint64_t marked = (structure & ~in_string) | (quotes & in_string);
        count += block_list_bits(marked & inside, offset, marks->offsets + count);
        any_backslashes |= backslashes;
    }
    marks->count = count;
    marks->has_backslash = any_backslashes;
    *carry = state;
}
