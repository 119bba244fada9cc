/* The span of time that every chart shows, so that they can be compared, cut into equal buckets. */
#pragma once

#include "analyzer/record/record.h"
#include "schema/store.h"

enum { MOST_BUCKETS = 104 };

struct axis {
    int64_t start, step;
    int buckets;      /* 0 if no crash has a time */
    const char *unit; /* "hour", "day", "2 days", ... */
};

/* Covers the stored crashes, but for a few whose clocks were so wrong that they would squash the rest. */
MUST_CHECK bool axis_of_store(struct store *store, struct axis *axis, struct error *error);

/* -1 for a time that is unknown or off the axis. */
static inline int axis_bucket(const struct axis *axis, struct maybe time)
{
    if (!time.known || time.value < axis->start || time.value >= axis->start + axis->buckets * axis->step)
        return -1;
    return (int)((time.value - axis->start) / axis->step);
}

/* How far along a time is, from 0 to 100. */
static inline double axis_percent(const struct axis *axis, int64_t time)
{
    double percent = 100.0 * (double)(time - axis->start) / (double)(axis->buckets * axis->step);
    return MIN(MAX(percent, 0), 100);
}
