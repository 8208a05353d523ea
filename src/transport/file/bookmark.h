/* How far a followed file has been read, kept in the state directory. */
#pragma once

#include <sys/types.h>

/* The offset to resume at, or 0 if the bookmark is for another file. */
off_t bookmark_read(const char *bookmark_path, int fd);
void bookmark_write(const char *bookmark_path, int fd, off_t offset);
