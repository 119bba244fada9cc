#include "base/stop.h"

#include "base/time.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int requested;

static void note_request(int signal)
{
    requested = signal;
}

void stop_on_signals(void)
{
    struct sigaction action = {.sa_handler = note_request, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

bool stop_requested(void)
{
    return requested;
}

bool stop_or_sleep(int64_t duration)
{
    for (int64_t end = time_monotonic() + duration, left; !requested && (left = end - time_monotonic()) > 0;)
        usleep(MIN(left, SECOND / 5));
    return !requested;
}
