/* A file that holds the payload of one datagram, as a recording. */
#pragma once

#include "simulate/recording.h"

#include <zlib.h>

/* Closes `file`. */
struct recording *datagram_file_open(const char *path, gzFile file, GError **error);
