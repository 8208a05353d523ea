/* Reads a regular file as it grows, and the files that take its place. */
#pragma once

#include "transport/transport.h"

/* With the path of a `bookmark`, and -1 for `fd`, it follows the input's path. With NULL it reads
 * `fd` once. */
struct input *follower_new(const struct input_site *site, int fd, struct sender sender,
                           const char *bookmark);
