/* How far a followed file has been read, kept in the state directory. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* A file is known by what precedes an offset: inode numbers are reused, and change with a copy. */
uint64_t signature_before(int fd, off_t offset);

/* The offset to resume at, or 0 if the bookmark is for another file. */
off_t bookmark_read(const char *bookmark_path, int fd);
void bookmark_write(const char *bookmark_path, int fd, off_t offset);
