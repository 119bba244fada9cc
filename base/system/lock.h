/* Mutexes and conditions. */
#pragma once

#include "base/time.h"

#include <pthread.h>

static inline void mutex_unlock_guard(pthread_mutex_t **held)
{
    pthread_mutex_unlock(*held);
}

/* `LOCKED(&mutex);` holds a mutex to the end of the scope. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration
#define LOCKED(mutex) GUARD(mutex_unlock) pthread_mutex_t *locked_ = (pthread_mutex_lock(mutex), (mutex))

/* Waits for at most `timeout` on the monotonic clock. It may return early, so check the condition again. */
static inline void condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t timeout)
{
    struct timespec until = time_to_timespec(time_monotonic() + MAX(timeout, 0));
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}
