/* What confines a process that reads hostile bytes. Only the system calls of a list are allowed, and only
 * those of this architecture. So it cannot open a connection, run a program, or trace or signal another
 * process. */
#pragma once

#include "base/error.h"

enum sandbox_reach {
    SANDBOX_DESCRIPTORS, /* it has the descriptors that are open now, and nothing else; root becomes nobody */
    SANDBOX_FILES,       /* it may also use the files that its user may */
};

/* For a process with one thread. Mapped files do not count against `most_memory`, of which 0 is no limit.
 * After a failure the process is not confined. */
MUST_CHECK bool sandbox_enter(enum sandbox_reach reach, uint64_t most_memory, struct error *error);
