/* The one policy for trying again. The pause doubles with each failure in a row, up to the longest. Up to a
 * quarter of it is taken off at random, so that attempts that failed together spread out. A pause that the
 * other side asks for is heeded, up to twice the longest. */
#pragma once

#include "base/time.h"

struct backoff {
    int64_t first, longest;
    int64_t failures; /* in a row, before the one that has just happened */
};

/* For work that somebody waits for. */
#define BACKOFF_WAITING ((struct backoff){SECOND / 4, 30 * SECOND})
/* For a server that is waited for until it is back, which should be noticed soon. */
#define BACKOFF_WATCHFUL ((struct backoff){SECOND / 5, 2 * SECOND})

/* Counts a failure, and gives the pause before the next attempt. `asked` may be 0. */
int64_t backoff_next(struct backoff *backoff, int64_t asked);
/* Counts a failure and pauses. False if the monotonic `deadline` has passed, or a stop was asked for. */
bool backoff_sleep(struct backoff *backoff, int64_t deadline);
