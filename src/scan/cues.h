/* Looks for a few short words in one pass over a text. Part of kernels.c. */
#pragma once

#include "scan/scan.h"
#include "scan/vector.h"

enum { CUES_AT_ONCE = 32, SHORT_TEXT = CUES_AT_ONCE + CUE_SIZE - 1 };

#if defined(__AVX2__)
/* For each of 32 places, the groups that have a cue there. */
static inline __m256i cues_at(const __m256i groups[CUE_SIZE], const char *at) {
    __m256i found = _mm256_set1_epi8(-1);
#pragma GCC unroll 4
    for (size_t i = 0; i < CUE_SIZE; i++)
        found &= _mm256_shuffle_epi8(groups[i], _mm256_loadu_si256((const void *)(at + i)));
    return found;
}

/* The last vectors overlap, so that most texts take the same branches. */
static inline bool has_cue(const struct cues *cues, struct text text) {
    __m256i groups[CUE_SIZE];
    for (size_t i = 0; i < CUE_SIZE; i++)
        groups[i] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)cues->groups[i]));
    if (G_UNLIKELY(text.size < SHORT_TEXT)) {
        __m256i none = _mm256_cmpeq_epi8(cues_at(groups, text.data), _mm256_setzero_si256());
        return ~(uint32_t)_mm256_movemask_epi8(none) & bits_below(text.size) >> (CUE_SIZE - 1);
    }
    size_t last = text.size - SHORT_TEXT;
    __m256i found = cues_at(groups, text.data + last);
    size_t offset = 0;
    do {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++, offset += CUES_AT_ONCE) {
            found |= cues_at(groups, text.data + MIN(offset, last));
            __asm__("" : "+x"(found)); /* or all are begun at once, in too few registers */
        }
    } while (offset < last);
    return !_mm256_testz_si256(found, found);
}
#else
static inline bool has_cue(const struct cues *cues, struct text text) {
    unsigned found = 0;
    for (const char *at = text.data; at + CUE_SIZE <= text_end(text); at++) {
        unsigned here = UINT8_MAX;
        for (size_t i = 0; i < CUE_SIZE; i++)
            here &= at[i] & 0x80 ? 0 : cues->groups[i][at[i] & 15];
        found |= here;
    }
    return found;
}
#endif

static inline bool is_one_word(struct text text) {
    return G_UNLIKELY(text.size < SHORT_TEXT) && find_either(text, ' ', ' ') == text.size;
}

static inline uint64_t find_cues(const struct cues *cues, const struct text *texts, size_t count) {
    uint64_t found = 0;
    for (size_t i = 0; i < count; i++)
        found |= (uint64_t)(is_one_word(texts[i]) || has_cue(cues, texts[i])) << i;
    return found;
}
