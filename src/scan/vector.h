/* Compares bytes and returns one bit for each, with the widest instructions that this file is
 * being compiled for. Only the `lane_` primitives differ between CPUs. */
#pragma once

#include "base/text.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h> /* far quicker to compile */
#endif

#if defined(SCAN_PORTABLE) || !defined(__SSE2__)
#define LANE_BYTES 16
#elif defined(__AVX512BW__)
#define LANE_BYTES 64
#elif defined(__AVX2__)
#define LANE_BYTES 32
#else
#define LANE_BYTES 16
#endif

/* For a hot loop outside the kernels: all that it calls becomes part of it, and it is built a
 * second time with the shorter instructions of CPUs that have AVX2. With a sanitizer that takes
 * long to compile, and ThreadSanitizer cannot start such a program. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__clang__)
#define HOT_LOOP __attribute__((noinline))
#elif defined(__x86_64__)
#define HOT_LOOP __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
#define HOT_LOOP __attribute__((flatten, noinline))
#endif

typedef unsigned char lane __attribute__((vector_size(LANE_BYTES)));
typedef signed char signed_lane __attribute__((vector_size(LANE_BYTES)));

static inline lane lane_load(const char *at) {
    lane bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

#if LANE_BYTES == 64
#define SPLATS_4(c)                                                                                \
    (c) * 0x01010101U, ((c) + 1) * 0x01010101U, ((c) + 2) * 0x01010101U, ((c) + 3) * 0x01010101U
#define SPLATS_16(c) SPLATS_4(c), SPLATS_4((c) + 4), SPLATS_4((c) + 8), SPLATS_4((c) + 12)
#define SPLATS_64(c) SPLATS_16(c), SPLATS_16((c) + 16), SPLATS_16((c) + 32), SPLATS_16((c) + 48)

/* One load, where the compiler would build each constant anew from a general register. */
static inline __m512i lane_of(unsigned char byte) {
    static const uint32_t splats[] = {SPLATS_64(0), SPLATS_64(64), SPLATS_64(128), SPLATS_64(192)};
    const uint32_t *opaque = splats;
    __asm__("" : "+r"(opaque));
    return _mm512_set1_epi32((int)opaque[byte]);
}

/* Arithmetic is faster in the general registers than in those for masks. */
static inline uint64_t as_integer(uint64_t mask) {
    __asm__("" : "+r"(mask));
    return mask;
}

static inline uint64_t lane_bits(lane all_or_nothing) {
    return _mm512_movepi8_mask((__m512i)all_or_nothing);
}

static inline uint64_t lane_equal(lane bytes, char wanted) {
    return as_integer(_mm512_cmpeq_epi8_mask((__m512i)bytes, lane_of(wanted)));
}

static inline uint64_t lane_at_most(lane bytes, unsigned char most) {
    return as_integer(_mm512_cmple_epu8_mask((__m512i)bytes, lane_of(most)));
}
#else
static inline uint64_t lane_bits(lane all_or_nothing) {
#if LANE_BYTES == 32
    return (uint32_t)_mm256_movemask_epi8((__m256i)all_or_nothing);
#elif defined(__SSE2__) && !defined(SCAN_PORTABLE)
    return (uint16_t)_mm_movemask_epi8((__m128i)all_or_nothing);
#else
    uint64_t halves[2];
    memcpy(halves, &all_or_nothing, sizeof halves);
    const uint64_t own_bit = 0x8040201008040201U, sum_in_top_byte = 0x0101010101010101U;
    return (GUINT64_FROM_LE(halves[0]) & own_bit) * sum_in_top_byte >> 56 |
           (GUINT64_FROM_LE(halves[1]) & own_bit) * sum_in_top_byte >> 56 << 8;
#endif
}

static inline uint64_t lane_equal(lane bytes, char wanted) {
    return lane_bits((lane)(bytes == (unsigned char)wanted));
}

static inline uint64_t lane_at_most(lane bytes, unsigned char most) {
    return lane_bits((lane)(bytes <= most));
}
#endif

static inline uint64_t lane_either(lane bytes, char a, char b) {
#if LANE_BYTES == 64
    return lane_equal(bytes, a) | lane_equal(bytes, b);
#else
    return lane_bits((lane)((bytes == (unsigned char)a) | (bytes == (unsigned char)b)));
#endif
}

/* All ones in each byte from `least` to `most`. Before AVX-512, only a signed comparison is one
 * instruction. */
static inline lane lane_within(lane bytes, unsigned char least, unsigned char most) {
    return (lane)((signed_lane)(bytes + (unsigned char)(INT8_MAX - most)) >
                  (signed char)(INT8_MAX - 1 - (most - least)));
}

static inline lane lane_min(lane a, lane b) {
#if LANE_BYTES == 64
    return (lane)_mm512_min_epu8((__m512i)a, (__m512i)b);
#elif LANE_BYTES == 32
    return (lane)_mm256_min_epu8((__m256i)a, (__m256i)b);
#else
    return b ^ ((a ^ b) & (lane)(a < b));
#endif
}

/* The bytes among 64 that are `wanted` once `set_bits` are set in them. */
static inline uint64_t block_equal(const char *at, char wanted, unsigned char set_bits) {
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += LANE_BYTES)
        bits |= lane_equal(lane_load(at + i) | set_bits, wanted) << i;
    return bits;
}

static inline uint64_t block_either(const char *at, char a, char b) {
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += LANE_BYTES)
        bits |= lane_either(lane_load(at + i), a, b) << i;
    return bits;
}

#if LANE_BYTES < 32
/* One bit of each of 64 bytes. */
static inline uint64_t block_bit(const char *at, unsigned bit) {
    typedef uint64_t words __attribute__((vector_size(LANE_BYTES)));
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += LANE_BYTES)
        bits |= lane_bits((lane)((signed_lane)((words)lane_load(at + i) << (7 - bit)) < 0)) << i;
    return bits;
}
#endif

static inline uint64_t bits_below(size_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline size_t lowest_bit(uint64_t bits) {
    return (unsigned)__builtin_ctzll(bits);
}

static inline uint64_t without_lowest(uint64_t bits) {
    return bits & (bits - 1);
}

/* How many of a lane's bits are set in a row, from the lowest. */
static inline size_t lane_run(uint64_t bits) {
    return LANE_BYTES < 64 || ~bits ? lowest_bit(~bits) : 64;
}

static inline size_t highest_bit(uint64_t bits) {
    return 63 ^ (unsigned)__builtin_clzll(bits);
}

/* For padded texts, which are mostly too short to repay a call. */
static inline bool padded_equal(struct text a, struct text b) {
    if (a.size != b.size || !a.size)
        return a.size == b.size;
    lane differences = {0};
    size_t at = 0;
    for (; at + LANE_BYTES < a.size; at += LANE_BYTES)
        differences |= lane_load(a.data + at) ^ lane_load(b.data + at);
    uint64_t last = ~lane_bits((lane)(lane_load(a.data + at) == lane_load(b.data + at)));
    return !(lane_bits((lane)(differences != 0)) | (last & bits_below(a.size - at)));
}

/* The room is padded too. For a long text, libc would use `rep movsb`, which on AMD takes twice as
 * long. */
static inline void padded_copy_to(char *to, struct text text) {
    typedef char piece __attribute__((vector_size(TEXT_PADDING / 2), aligned(1), may_alias));
    for (size_t at = 0; at < text.size; at += TEXT_PADDING) {
        *(piece *)(to + at) = *(const piece *)(text.data + at);
        *(piece *)(to + at + sizeof(piece)) = *(const piece *)(text.data + at + sizeof(piece));
    }
}

static inline size_t padded_common_start(struct text a, struct text b) {
    size_t most = MIN(a.size, b.size);
    for (size_t size = 0; size < most; size += LANE_BYTES) {
        size_t run =
            lane_run(lane_bits((lane)(lane_load(a.data + size) == lane_load(b.data + size))));
        if (run < LANE_BYTES)
            return MIN(size + run, most);
    }
    return most;
}

/* The offset of the first `a` or `b` in padded text, or its size. */
static inline size_t find_either(struct text text, char a, char b) {
    for (size_t offset = 0; offset < text.size; offset += LANE_BYTES) {
        uint64_t found = lane_either(lane_load(text.data + offset), a, b);
        if (found)
            return MIN(offset + lowest_bit(found), text.size);
    }
    return text.size;
}
