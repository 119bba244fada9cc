/* Independent jobs, spread over a few threads. */
#pragma once

#include "base/common.h"

enum { WIDEST_PARALLEL = 4 };

/* How many CPUs this process may run on, up to WIDEST_PARALLEL. */
size_t parallel_width(void);

/* No two jobs that run at once have the same `thread`, which is below WIDEST_PARALLEL. */
typedef void parallel_job(void *context, size_t index, size_t thread);
/* Begins the jobs in the order of their indexes, and returns when all are done. The caller is one of the
 * threads, and does it all if no other can be started. */
void parallel_for(size_t count, parallel_job *job, void *context);
