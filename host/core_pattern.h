/* Where the kernel puts the cores of our descendants. Nothing here changes a setting of the system. */
#pragma once

#include "base/error.h"

#include <limits.h>

enum core_reach {
    REACH_NONE,    /* they go to a collector or nowhere, or the hard limit is 0 */
    REACH_PARTIAL, /* they can overwrite each other, land in any working folder, or be cut short */
    REACH_SURE,
};

struct core_route {
    enum core_reach reach;
    struct error why;      /* what is in the way, unless the reach is sure */
    char folder[PATH_MAX]; /* that all cores land under; "" for each process's working folder */
    char name[PATH_MAX];   /* a glob for their base names */
};

/* Whether the pattern has one of those specifiers: "pP" for %p or %P. */
bool core_pattern_has(const char *pattern, const char *letters);
/* `limit` is the hard limit on the size of a core. */
void core_route_from(const char *pattern, bool uses_pid, uint64_t limit, struct core_route *route);
/* From this system's settings, once the hard limit has been raised as far as it may be. */
void core_route_read(struct core_route *route);
