/* `capture`: the handler to which the kernel pipes a core. docs/capture.md describes what it stores. */
#pragma once

#include "base/time.h"
#include "host/capture/binaries.h"
#include "host/capture/log.h"

#define CAPTURE_FOLDER "/var/lib/epicore/cores"

// clang-format off
#define CAPTURE_LIMITS {.quota = 10 * GIB, .keep_free = 2 * GIB, .keep_for = 7 * DAY}
// clang-format on

struct capture_options {
    const char *folder;
    const char *root;          /* the folder that holds proc and sys; NULL for "/" */
    int64_t pid;               /* 0 if unknown */
    const struct facts *flags; /* they win over what the machine says */
    struct room_limits limits;
    bool specimen_only, no_binaries;
    void (*warn)(const char *message);
};

struct captured {
    char *path; /* for the caller to free */
    bool is_specimen;
    uint64_t core_bytes, stored_bytes;
    struct binary_counts binaries;
};

/* Reads a core to its end, closes `input`, and stores the core. One for which there is no room is cut down to
 * its specimen. False only if nothing of it could be kept. */
MUST_CHECK bool capture(const struct capture_options *options, int input, struct captured *result,
                        struct error *error);
