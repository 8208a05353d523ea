/* The scales that vendors use, mapped to weir's five severities. */
#pragma once

#include "base/text.h"

#include <weir.h>

/* Takes padded text, in any letter case. False for a word that names no severity. */
bool severity_from_word(struct text word, enum weir_severity *severity);

static inline enum weir_severity severity_from_syslog(unsigned level) {
    return level <= 1   ? WEIR_CRITICAL
           : level == 2 ? WEIR_MAJOR
           : level <= 4 ? WEIR_MINOR
                        : WEIR_INFO;
}

/* Syslog's auth and authpriv. */
static inline bool is_auth_facility(unsigned facility) {
    return facility == 4 || facility == 10;
}

enum { DEFAULT_PRIORITY_FLOOR = 7 };

/* A score out of 10, or out of 100 when above 10. It is major from `priority_floor` of 10. */
enum weir_severity severity_from_score(double score, double priority_floor);

/* A clear ranks between minor and major: it never hides a priority. */
static inline enum weir_severity worse_severity(enum weir_severity a, enum weir_severity b) {
    static const int ranks[WEIR_SEVERITIES] = {
        [WEIR_MINOR] = 1, [WEIR_CLEARED] = 2, [WEIR_MAJOR] = 3, [WEIR_CRITICAL] = 4};
    return ranks[a] >= ranks[b] ? a : b;
}
