/* The words and scales that vendors use, mapped to weir's five severities. */
#pragma once

#include "base/text.h"

#include <weir.h>

/* What an event says of its own severity. The greater of two is the worse: a clear never hides a
 * priority. */
enum grade {
    GRADE_NONE,
    GRADE_DEBUG,
    GRADE_INFO,
    GRADE_MINOR,
    GRADE_CLEARED,
    GRADE_MAJOR,
    GRADE_CRITICAL,
};

static inline enum weir_severity severity_from_grade(enum grade grade) {
    static const uint8_t severities[] = {[GRADE_MINOR] = WEIR_MINOR,
                                         [GRADE_CLEARED] = WEIR_CLEARED,
                                         [GRADE_MAJOR] = WEIR_MAJOR,
                                         [GRADE_CRITICAL] = WEIR_CRITICAL};
    return severities[grade];
}

static inline enum grade grade_from_severity(enum weir_severity severity) {
    static const uint8_t grades[WEIR_SEVERITIES] = {GRADE_INFO, GRADE_MINOR, GRADE_MAJOR,
                                                    GRADE_CRITICAL, GRADE_CLEARED};
    return grades[severity];
}

/* The more a word's place leaves open whether it is a severity, the fewer words count. */
enum wording {
    WORDING_ANY,    /* under a name such as "severity": also "high" and "cleared" */
    WORDING_LEVELS, /* at the start of a line: the levels of loggers */
    WORDING_PLAIN,  /* under a name such as "status": not "alert" or "trace" either */
};

/* These take padded text, in any letter case. */
enum grade grade_from_word(struct text word, enum wording wording);

/* False for a word that names no severity. */
bool severity_from_word(struct text word, enum weir_severity *severity);

static inline enum weir_severity severity_from_syslog(unsigned level) {
    static const uint8_t severities[] = {WEIR_CRITICAL, WEIR_CRITICAL, WEIR_MAJOR, WEIR_MINOR,
                                         WEIR_MINOR,    WEIR_INFO,     WEIR_INFO,  WEIR_INFO};
    return severities[MIN(level, 7)];
}

/* Syslog's auth and authpriv. */
static inline bool is_auth_facility(unsigned facility) {
    return facility == 4 || facility == 10;
}

enum { DEFAULT_PRIORITY_FLOOR = 7 };

/* A score out of 10, or out of 100 when above 10. It is major from `priority_floor` of 10. */
enum weir_severity severity_from_score(double score, double priority_floor);

static inline enum weir_severity worse_severity(enum weir_severity a, enum weir_severity b) {
    return grade_from_severity(a) >= grade_from_severity(b) ? a : b;
}
