/* A log file, plain or gzip, as a recording. */
#pragma once

#include "simulate/recording.h"

#include <zlib.h>

/* Takes over `file`. `modified` gives the year to stamps that have none. */
struct recording *log_file_open(const char *path, gzFile file, weir_time modified,
                                const struct format *format, void *decoder, size_t max_event_size);
