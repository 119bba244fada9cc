#include "base/backoff.h"

#include "base/map.h"
#include "base/time.h"

int64_t backoff_doubling(int64_t first, int64_t longest, int64_t failures)
{
    int64_t pause = first;
    for (; failures > 0 && pause > 0 && pause < longest; failures--)
        pause *= 2;
    return MIN(pause, longest);
}

int64_t backoff_of_request(int64_t failures, int64_t asked)
{
    int64_t pause = backoff_doubling(SECOND / 4, 30 * SECOND, failures), now = time_monotonic();
    pause -= (int64_t)(hash_bytes(&now, sizeof now) % (uint64_t)(pause / 2));
    return MAX(pause, MIN(asked, MINUTE));
}
