/* Whole reads and writes, and opening what may not be a plain file. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/stat.h>

/* Opens a regular file to read, and never a device or a pipe. -1 with errno set otherwise. */
int file_open_regular(const char *path, struct stat *status);
/* Appends a whole file; one past the buffer's limit is refused. The error names the path. */
MUST_CHECK bool file_read(const char *path, struct buffer *contents, struct error *error);
/* The same for a path from the command line, where "-" is standard input. */
MUST_CHECK bool input_read(const char *path, struct buffer *contents, struct error *error);
/* What messages call such a path. */
const char *input_name(const char *path);
/* Replaces a file in one step, so that a reader sees the old contents or the new. */
MUST_CHECK bool file_replace(const char *path, const void *bytes, size_t size, struct error *error);
/* fsync, for a file or a folder. */
MUST_CHECK bool file_sync(const char *path, struct error *error);
/* As mkdir -p. */
MUST_CHECK bool folder_create(const char *path, struct error *error);
/* The size of the files under a folder. One with several names counts once. */
uint64_t folder_bytes(const char *path);

/* Raises the process's limit of open files as far as it may. */
void allow_many_open_files(void);

/* Reads until `size` bytes or the end. The count, or -1 with errno set. */
ssize_t fd_read_at(int fd, void *out, size_t size, uint64_t offset);
MUST_CHECK bool fd_write_all(int fd, const void *bytes, size_t size);
/* Copies a whole regular file into an empty one, and keeps its holes. False with errno set. */
MUST_CHECK bool fd_copy(int from, int to);
