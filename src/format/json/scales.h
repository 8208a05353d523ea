/* How to read a severity that is a number. Words are understood on any scale. */
#pragma once

#include "format/common/severity.h"

enum scale {
    SCALE_WORDS,
    SCALE_SYSLOG,
    SCALE_SCORE,
    SCALE_SURICATA,
    SCALE_WINDOWS,
    SCALE_WAZUH,
    SCALE_BUNYAN,
    SCALE_OTEL,
    SCALE_PYTHON,
    SCALE_MONOLOG,
    SCALE_OCSF,
    SCALE_INITIAL, /* a letter: F, E, W, I or D */
};

extern const char *const SCALE_NAMES[]; /* ends with NULL */

/* Takes padded text. A score is major from `priority_floor` of 10. */
enum grade grade_on_scale(struct text value, enum scale scale, double priority_floor);
enum grade grade_of_number(double number, enum scale scale, double priority_floor);
/* The same on SCALE_OTEL, without a branch, since levels come mixed. */
enum grade grade_of_otel_number(uint32_t number);
