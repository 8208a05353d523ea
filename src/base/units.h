/* Sizes and durations as people write them. */
#pragma once

#include <stdbool.h>
#include <weir.h>

/* 512, 2MB, 1.5 GiB. `has_unit` may be NULL. */
bool size_parse(const char *text, double *bytes, bool *has_unit);

/* 90, 500ms, 10m, 1h30m, 2d; a bare number is seconds. */
bool duration_parse(const char *text, weir_time *duration);
