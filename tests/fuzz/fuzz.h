/* What the libFuzzer targets share. */
#pragma once

#include "base/system/file.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Ends the run with the error's message unless `good`. */
static inline void require(bool good, const struct error *error)
{
    if (good)
        return;
    fprintf(stderr, "%s\n", error->message);
    abort();
}

/* The path of a file that holds the bytes until the next call. */
static inline const char *as_file(const uint8_t *data, size_t size)
{
    static int fd = -1;
    static char path[32];
    close_guard(&fd);
    if ((fd = memfd_create("input", MFD_CLOEXEC)) < 0 || !fd_write_all(fd, data, size))
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}
