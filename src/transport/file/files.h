/* Files and the standard streams. */
#pragma once

#include "transport/transport.h"

/* Follows a file as it grows and is rotated, and resumes after a restart where it left off. */
struct input *file_listen(const struct input_site *site, GError **error);
struct input *standard_listen(const struct input_site *site, GError **error);

/* Appends, and starts a new file when the old one is moved away. */
struct sink *file_connect(const struct endpoint *endpoint, GError **error);
struct sink *standard_connect(const struct endpoint *endpoint, GError **error);

/* Whether `path` now names another file than the open one, or none. */
bool file_was_replaced(int fd, const char *path);
