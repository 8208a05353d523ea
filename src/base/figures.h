/* Numbers as people read them. */
#pragma once

struct figure {
    char text[32];
};

struct figure as_count(double count); /* 1,234,567 */
struct figure as_rate(double rate);
struct figure as_size(double bytes);
struct figure as_duration(double seconds);
