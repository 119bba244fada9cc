/* How long to wait before another attempt. `failures` counts those before the one that has just failed. */
#pragma once

#include "base/common.h"

/* `first`, doubled for each failure, and at most `longest`. */
int64_t backoff_doubling(int64_t first, int64_t longest, int64_t failures);

/* For a request that somebody waits for: from a quarter of a second to half a minute, less a random part so
 * that requests that failed together spread out. What the server `asked` for is heeded up to a minute. */
int64_t backoff_of_request(int64_t failures, int64_t asked);
