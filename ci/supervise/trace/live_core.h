/* Writes the core that the kernel would write of a stopped process, reading its memory as it is wanted. */
#pragma once

#include "ci/supervise/trace/core_head.h"

/* Writes the specimen to an empty file; or the whole core, for `full` and where no specimen can be cut. */
MUST_CHECK bool live_core_write(const struct stopped_process *process, bool full, int out,
                                struct error *error);
