/* Puts any number of sources under a few quotas. */
#pragma once

#include "tune/survey.h"

/* One source by name, or a family of them by pattern or network. */
struct quota_class {
    char *match;
    struct weir_limit quota;
};

struct classes {
    GPtrArray *list;        /* the first that matches applies */
    struct weir_limit rest; /* for the sources that none matches */
};

/* The quota of each profile that had a storm becomes that of the class that it falls into. */
struct classes classes_fit(const struct survey *survey);
