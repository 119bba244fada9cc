/* The process whose core is arriving. The kernel keeps it until the core has been read, so whatever is wanted
 * of it is taken first, without touching any disk. */
#pragma once

#include "record/facts/facts.h"

struct mapped_file {
    const char *name;
    int handle; /* O_PATH */
};

struct dying {
    struct arena arena;
    bool found;
    const char *program, *cgroup;    /* NULL where unknown */
    int root;                        /* its root folder; this machine's if the process was not found */
    VECTOR(struct mapped_file) code; /* even those that have been deleted or replaced since */
};

/* `proc` is the folder that holds proc. A process that is gone, or a `pid` of 0, leaves little known. */
void dying_look(struct dying *dying, int proc, int64_t pid);
void dying_release(struct dying *dying);
#define dying_release_guard dying_release

/* Offers the labels cgroup, unit, container and pod_uid, as far as the cgroup's path tells them. */
void cgroup_offer_labels(const char *cgroup, struct facts *facts);
/* An O_PATH handle of a path as the process saw it; no link leads out of its root. -1 if there is none. */
int dying_find(const struct dying *dying, const char *path);
