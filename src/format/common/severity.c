#include "format/common/severity.h"

#include "scan/vector.h"

enum { LONGEST_WORD = 16 };

/* The commonest come first. */
static const struct {
    char word[LONGEST_WORD];
    enum weir_severity severity;
} WORDS[] = {
    {"info", WEIR_INFO},          {"warning", WEIR_MINOR},       {"error", WEIR_MINOR},
    {"warn", WEIR_MINOR},         {"notice", WEIR_INFO},         {"debug", WEIR_INFO},
    {"minor", WEIR_MINOR},        {"major", WEIR_MAJOR},         {"critical", WEIR_CRITICAL},
    {"cleared", WEIR_CLEARED},    {"information", WEIR_INFO},    {"informational", WEIR_INFO},
    {"low", WEIR_INFO},           {"medium", WEIR_MINOR},        {"high", WEIR_MAJOR},
    {"very-high", WEIR_CRITICAL}, {"trace", WEIR_INFO},          {"verbose", WEIR_INFO},
    {"err", WEIR_MINOR},          {"severe", WEIR_MINOR},        {"crit", WEIR_CRITICAL},
    {"alert", WEIR_CRITICAL},     {"emerg", WEIR_CRITICAL},      {"emergency", WEIR_CRITICAL},
    {"fatal", WEIR_CRITICAL},     {"panic", WEIR_CRITICAL},      {"clear", WEIR_CLEARED},
    {"resolved", WEIR_CLEARED},   {"indeterminate", WEIR_MINOR},
};

bool severity_from_word(struct text word, enum weir_severity *severity) {
    if (!word.size || word.size >= LONGEST_WORD)
        return false;
    uint64_t lower[2];
    memcpy(lower, word.data, sizeof lower);
    const uint64_t small_letters = 0x2020202020202020;
    lower[0] = (lower[0] | small_letters) & GUINT64_TO_LE(bits_below(8 * word.size));
    lower[1] = (lower[1] | small_letters) & GUINT64_TO_LE(bits_below(8 * (MAX(word.size, 8) - 8)));
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++) {
        if (memcmp(WORDS[i].word, lower, LONGEST_WORD) == 0) {
            *severity = WORDS[i].severity;
            return true;
        }
    }
    return false;
}

enum weir_severity severity_from_score(double score, double priority_floor) {
    if (score > 10)
        score /= 10;
    if (score >= priority_floor)
        return score >= 9 ? WEIR_CRITICAL : WEIR_MAJOR;
    return score >= 4 ? WEIR_MINOR : WEIR_INFO;
}
