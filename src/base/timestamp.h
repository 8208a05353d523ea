/* Dates as devices and people write them. */
#pragma once

#include "base/text.h"

#include <weir.h>

struct timestamp {
    int year;  /* 0 when it is not given */
    int month; /* from 1; 0 when the date is unknown or ambiguous */
    int day;
    int second; /* of the day */
    int nanosecond;
    int utc_offset; /* seconds; a time with no zone counts as UTC */
    bool has_fraction;
    bool has_zone;
};

/* Reads a timestamp at the start of padded text. Returns its length, or 0 if there is none. */
size_t timestamp_read(struct text text, struct timestamp *stamp);

/* Reads padded text that is a timestamp, or a number of seconds, milliseconds, microseconds or
 * nanoseconds since 1970, told apart by size. */
bool timestamp_parse(struct text text, struct timestamp *stamp);

/* A missing year is taken to be the one that is closest to `near`. */
bool timestamp_to_time(const struct timestamp *stamp, weir_time near, weir_time *time);

enum { RFC3339_SIZE = sizeof "2006-01-02T15:04:05.000Z" };

/* In UTC, to the millisecond. */
void timestamp_format(weir_time time, char text[RFC3339_SIZE]);
