/* Reading the small files of /proc and /sys, or of a tree that stands in for them. Text lives in `arena`. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

#include <fcntl.h>

/* The first 64 KiB of a file, without white space around it. `folder` is a descriptor or AT_FDCWD. NULL, with
 * errno set, if it cannot be read. */
char *kernel_text(struct arena *arena, int folder, const char *path);
/* False unless the file holds one unsigned number: some read "N/A", and some fail. */
bool kernel_count(int folder, const char *path, uint64_t *count);
/* A descriptor for the calls above, or -1. */
int kernel_folder(int folder, const char *path);
/* The names in a folder but for hidden ones, in order; none if it cannot be listed. Release the list. */
text_list kernel_names(struct arena *arena, int folder, const char *path);
/* The value of the first line "KEY: value" or "KEY value", as in cpuinfo and stat; or NULL. */
const char *kernel_field(struct arena *arena, const char *text, const char *key);
