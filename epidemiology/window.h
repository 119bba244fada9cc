/* A stretch of time, from `since` up to but not including `until`. */
#pragma once

#include "base/common.h"

struct window {
    int64_t since, until; /* INT64_MIN and INT64_MAX for an open end */
};

#define NO_TIME INT64_MIN
#define ALL_TIME ((struct window){INT64_MIN, INT64_MAX})
/* To be widened: any time moves both of its ends. */
#define EMPTY_WINDOW ((struct window){INT64_MAX, INT64_MIN})

static inline bool window_is_bounded(struct window window)
{
    return window.since != INT64_MIN || window.until != INT64_MAX;
}

static inline struct window window_overlap(struct window a, struct window b)
{
    return (struct window){MAX(a.since, b.since), MIN(a.until, b.until)};
}

/* In microseconds; 0 for an empty one. */
static inline double window_length(struct window window)
{
    return window.until > window.since ? (double)window.until - (double)window.since : 0;
}
