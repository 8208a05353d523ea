#include "format/json/scales.h"

const char *const SCALE_NAMES[] = {"words", "syslog",  "score", "suricata", "windows",
                                   "wazuh", "bunyan",  "otel",  "python",   "monolog",
                                   "ocsf",  "initial", NULL};

/* For scales on which a greater number is worse: the least number of each grade, and the greatest
 * that means anything. */
static const struct steps {
    double debug, info, minor, major, critical, most;
} STEPS[] = {
    [SCALE_WAZUH] = {0, 0, 7, 12, 15, G_MAXDOUBLE},
    [SCALE_BUNYAN] = {10, 30, 40, 60, 60, 99},
    [SCALE_OTEL] = {1, 9, 13, 21, 21, 24},
    [SCALE_PYTHON] = {1, 20, 30, 50, 50, 99},
    [SCALE_MONOLOG] = {100, 200, 300, 500, 500, 600},
    [SCALE_OCSF] = {1, 1, 3, 4, 5, 6},
};

static enum grade by_steps(double number, const struct steps *steps) {
    if (number < steps->debug || number > steps->most)
        return GRADE_NONE;
    if (number >= steps->major)
        return number >= steps->critical ? GRADE_CRITICAL : GRADE_MAJOR;
    return number >= steps->minor ? GRADE_MINOR : number >= steps->info ? GRADE_INFO : GRADE_DEBUG;
}

enum grade grade_of_number(double number, enum scale scale, double priority_floor) {
    switch (scale) {
    case SCALE_SYSLOG:
        if (number < 0 || number >= 7)
            return number == 7 ? GRADE_DEBUG : GRADE_INFO;
        return grade_from_severity(severity_from_syslog((unsigned)number));
    case SCALE_SCORE:
        return grade_from_severity(severity_from_score(number, priority_floor));
    case SCALE_SURICATA:
        return number == 1 ? GRADE_MAJOR : number == 2 ? GRADE_MINOR : GRADE_INFO;
    case SCALE_WINDOWS:
        return number == 1 ? GRADE_CRITICAL : number == 2 || number == 3 ? GRADE_MINOR : GRADE_INFO;
    default:
        return by_steps(number, &STEPS[scale]);
    }
}

inline enum grade grade_of_otel_number(uint32_t number) {
    static const uint8_t by_steps_reached[] = {GRADE_NONE,  GRADE_DEBUG,    GRADE_INFO,
                                               GRADE_MINOR, GRADE_CRITICAL, GRADE_NONE};
    const struct steps *steps = &STEPS[SCALE_OTEL];
    return by_steps_reached[(number >= (uint32_t)steps->debug) + (number >= (uint32_t)steps->info) +
                            (number >= (uint32_t)steps->minor) +
                            (number >= (uint32_t)steps->critical) +
                            (number > (uint32_t)steps->most)];
}

static enum grade by_initial(struct text value) {
    static const char initials[] = {'F', 'E', 'W', 'I', 'D'};
    static const enum grade grades[] = {GRADE_CRITICAL, GRADE_MINOR, GRADE_MINOR, GRADE_INFO,
                                        GRADE_DEBUG};
    const char *found = value.size ? memchr(initials, *value.data, sizeof initials) : NULL;
    return found ? grades[found - initials] : GRADE_NONE;
}

enum grade grade_on_scale(struct text value, enum scale scale, double priority_floor) {
    double number;
    if (scale == SCALE_INITIAL && value.size <= strlen("D1"))
        return by_initial(value);
    if (scale != SCALE_WORDS && scale != SCALE_INITIAL && text_to_number(value, &number))
        return grade_of_number(number, scale, priority_floor);
    return grade_from_word(value, WORDING_ANY);
}
