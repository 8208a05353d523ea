/* Where each family of JSON events keeps its host, kind, severity and time. */
#pragma once

#include "base/text.h"

enum role {
    ROLE_MARKER, /* any of these says that an event has this shape */
    ROLE_HOST,
    ROLE_FAMILY, /* the first part of the kind */
    ROLE_KIND,
    ROLE_MESSAGE, /* fingerprinted when there is no kind */
    ROLE_SEVERITY,
    ROLE_TIME,
    ROLE_INSTANCE, /* which of a source's alarms of one kind is meant */
    ROLE_CATEGORY, /* protects an event when it has "authentication" in it */
    ROLE_FACILITY, /* protects an event when it is syslog's auth or authpriv */
    ROLES,
};

/* How to read a severity that is a number. Words are understood in any field. */
enum scale {
    SCALE_WORDS,
    SCALE_SYSLOG,
    SCALE_SCORE,
    SCALE_SURICATA,
    SCALE_WINDOWS,
    SCALE_WAZUH,
    SCALE_BUNYAN,
};

extern const char *const SCALE_NAMES[]; /* ends with NULL */

struct shape {
    /* Field names, separated by spaces; the first that an event has wins. A severity's name may
     * be followed by =scale. */
    const char *fields[ROLES];
    bool caseless_family;
    bool has_alarms;
};

/* The first shape whose marker is there applies. The last has no marker and takes the rest. */
extern const struct shape SHAPES[];
extern const size_t SHAPE_COUNT;
