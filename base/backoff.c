#include "base/backoff.h"

#include "base/map.h"
#include "base/stop.h"

int64_t backoff_next(struct backoff *backoff, int64_t asked)
{
    int64_t pause = backoff->first, now = time_monotonic();
    for (int64_t left = backoff->failures++; left > 0 && pause > 0 && pause < backoff->longest; left--)
        pause *= 2;
    pause = MIN(pause, backoff->longest);
    pause -= (int64_t)(hash_bytes(&now, sizeof now) % (uint64_t)(pause / 4 + 1));
    return MAX(pause, MIN(asked, 2 * backoff->longest));
}

bool backoff_sleep(struct backoff *backoff, int64_t deadline)
{
    return time_monotonic() < deadline && stop_or_sleep(backoff_next(backoff, 0));
}
