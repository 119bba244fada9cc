/* Reading the small files of /proc and /sys, or of a tree that stands in for them. Text lives in `arena`. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

#include <fcntl.h>

/* The first 64 KiB of a file, without white space around it. `folder` is a descriptor or AT_FDCWD. NULL, with
 * errno set, if it cannot be read. */
char *kernel_text(struct arena *arena, int folder, const char *path);
/* For a file that can be longer; NULL if it cannot be opened. */
FILE *kernel_stream(int folder, const char *path);
/* A descriptor for the other calls, or -1. */
int kernel_folder(int folder, const char *path);
/* The names in a folder but for hidden ones, in order; none if it cannot be listed. Release the list. */
text_list kernel_names(struct arena *arena, int folder, const char *path);
/* The value of the first line "KEY: value" or "KEY value", as in cpuinfo and stat; or NULL. */
const char *kernel_field(struct arena *arena, const char *text, const char *key);

/* Opening a file of sysfs costs several times as much as reading it, so those of counters stay open. */
enum { MOST_OPEN_COUNTERS = 768 };
struct open_counters {
    struct map by_path;
    int fds[MOST_OPEN_COUNTERS];
    size_t count, most; /* `most` is the owner's to set */
};
/* How many may stay open under this process's limit on descriptors. */
size_t open_counters_allowed(void);
/* False unless the file holds one unsigned number. Give one `counters` always the same `folder`. */
bool kernel_count(struct open_counters *counters, int folder, const char *path, uint64_t *count);
void open_counters_close(struct open_counters *counters);
