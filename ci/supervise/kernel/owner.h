/* Whose core a file is. A folder of cores may be shared with other jobs on the machine. */
#pragma once

#include "ci/supervise/deaths.h"

enum ownership {
    OWNED,
    FOREIGN,    /* another run's */
    UNCLAIMED,  /* nothing ties it to this run or another */
    UNREADABLE, /* a core, but damaged or of a kind that is not read */
    NO_CORE,
};

/* `mark` is "NAME=VALUE". Fills in `death` but for its core, with strings in the arena of `deaths`, and waits
 * if the kernel is still writing. */
enum ownership core_ownership(int fd, const char *mark, struct deaths *deaths, struct death *death);
