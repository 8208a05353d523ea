/* Compares bytes and returns one bit for each, with the widest instructions that this file is
 * being compiled for. Only the `lane_` primitives and two gathers differ between CPUs. */
#pragma once

#include "base/text.h"

#if defined(__SSE2__) && !defined(SCAN_PORTABLE)
#include <immintrin.h>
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

typedef unsigned char lane __attribute__((vector_size(LANE_BYTES)));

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

#if LANE_BYTES < 64
/* One bit of each of 64 bytes. */
static inline uint64_t block_bit(const char *at, unsigned bit) {
    typedef uint64_t words __attribute__((vector_size(LANE_BYTES)));
    typedef signed char signs __attribute__((vector_size(LANE_BYTES)));
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += LANE_BYTES)
        bits |= lane_bits((lane)((signs)((words)lane_load(at + i) << (7 - bit)) < 0)) << i;
    return bits;
}
#endif

static inline uint64_t bits_below(size_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline size_t lowest_bit(uint64_t bits) {
    return (unsigned)__builtin_ctzll(bits);
}

static inline size_t highest_bit(uint64_t bits) {
    return 63 ^ (unsigned)__builtin_clzll(bits);
}

/* Copies each run of `bytes` among 64, none of which ends at the last, with `separator` after it.
 * Returns the size, and may write up to 80 bytes. */
static inline size_t block_gather_runs(const char *at, uint64_t bytes, char separator, char *out) {
    uint64_t ends = bytes << 1 & ~bytes;
#ifdef __AVX512VBMI2__
    __m512i marked =
        _mm512_mask_blend_epi8(ends, _mm512_loadu_si512(at), _mm512_set1_epi8(separator));
    _mm512_storeu_si512(out, _mm512_mask_compress_epi8(marked, bytes | ends, marked));
    return __builtin_popcountll(bytes | ends);
#else
    size_t size = 0;
    for (uint64_t starts = bytes & ~(bytes << 1); ends; starts &= starts - 1, ends &= ends - 1) {
        size_t length = lowest_bit(ends) - lowest_bit(starts);
        for (size_t done = 0; done < length; done += 16)
            memcpy(out + size + done, at + lowest_bit(starts) + done, 16);
        out[size + length] = separator;
        size += length + 1;
    }
    return size;
#endif
}

/* Writes `base` plus the place of each bit, and perhaps 32 entries more. Returns how many. */
static inline size_t block_list_bits(uint64_t bits, size_t base, uint16_t *out) {
#ifdef __AVX512VBMI2__
#define EIGHT_FROM(n) (0x0706050403020100 + (n)*0x0101010101010101)
    const __m512i places = {EIGHT_FROM(0),  EIGHT_FROM(8),  EIGHT_FROM(16), EIGHT_FROM(24),
                            EIGHT_FROM(32), EIGHT_FROM(40), EIGHT_FROM(48), EIGHT_FROM(56)};
    __m512i listed = _mm512_mask_compress_epi8(places, bits, places);
    size_t count = __builtin_popcountll(bits);
    __m512i bases = _mm512_set1_epi16((short)base);
    _mm512_storeu_si512(out, _mm512_cvtepu8_epi16(_mm512_castsi512_si256(listed)) | bases);
    if (G_UNLIKELY(count > 32))
        _mm512_storeu_si512(out + 32,
                            _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(listed, 1)) | bases);
    return count;
#else
    size_t count = 0;
    do { /* eight at a time, so that the loop's end is easier to predict */
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++, bits &= bits - 1) {
            out[count] = base + lowest_bit(bits | UINT64_C(1) << 63);
            count += bits != 0;
        }
    } while (bits);
    return count;
#endif
}

/* The offset of the first `a` or `b` in padded text, or its size. */
static inline size_t find_either(struct text text, char a, char b) {
    for (size_t offset = 0; offset < text.size; offset += LANE_BYTES) {
        lane bytes = lane_load(text.data + offset);
        uint64_t found = lane_equal(bytes, a) | lane_equal(bytes, b);
        if (found)
            return MIN(offset + lowest_bit(found), text.size);
    }
    return text.size;
}
