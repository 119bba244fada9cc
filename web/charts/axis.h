/* The span of time that every chart shows, so that they can be compared, cut into equal buckets. */
#pragma once

#include "epidemiology/table/table.h"
#include "epidemiology/window.h"

enum { MOST_BUCKETS = 104 };

struct axis {
    int64_t start, step;
    int buckets;      /* 0 if no crash has a time */
    const char *unit; /* "hour", "day", "2 days", ... */
};

/* Covers the stored crashes, but for a few whose clocks were so wrong that they would squash the rest. */
struct axis axis_of_table(const struct crash_table *table);
/* Covers a window, whose open ends are those of the whole. */
struct axis axis_within(const struct axis *whole, struct window window, int64_t now);

static inline int64_t axis_end(const struct axis *axis)
{
    return axis->start + axis->buckets * axis->step;
}

/* -1 for a time that is unknown or off the axis. */
static inline int axis_bucket(const struct axis *axis, struct maybe time)
{
    if (!time.known || time.value < axis->start || time.value >= axis_end(axis))
        return -1;
    return (int)((double)(time.value - axis->start) / (double)axis->step);
}

/* How far along a time is, from 0 to 100. */
static inline double axis_percent(const struct axis *axis, int64_t time)
{
    double percent = 100.0 * (double)(time - axis->start) / (double)(axis->buckets * axis->step);
    return MIN(MAX(percent, 0), 100);
}
