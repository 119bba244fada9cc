/* `LOCKED(&mutex);` holds a mutex to the end of the scope. */
#pragma once

#include <pthread.h>

static inline void unlock_guard(pthread_mutex_t **held)
{
    pthread_mutex_unlock(*held);
}

// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration
#define LOCKED(mutex)                                                         \
    __attribute__((cleanup(unlock_guard), unused)) pthread_mutex_t *locked_ = \
        (pthread_mutex_lock(mutex), (mutex))
// NOLINTEND(bugprone-macro-parentheses)
