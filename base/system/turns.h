/* Lets a few threads at a time into some work, in the order in which they came. */
#pragma once

#include "base/system/lock.h"

/* Start with zeroes, but for the width. */
struct turns {
    uint64_t width;
    uint64_t asked, ended;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

static inline void turn_begin(struct turns *turns)
{
    LOCKED(&turns->lock);
    uint64_t ticket = turns->asked++;
    while (ticket >= turns->ended + turns->width)
        pthread_cond_wait(&turns->changed, &turns->lock);
}

static inline void turn_end(struct turns *turns)
{
    LOCKED(&turns->lock);
    turns->ended++;
    pthread_cond_broadcast(&turns->changed);
}
