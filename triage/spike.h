/* Whether a cluster crashes far more often than it used to. */
#pragma once

#include "base/time.h"
#include "schema/store.h"

struct surge {
    int64_t crashes; /* within the window */
    double usual;    /* in as long a time, over the week before */
    bool is_spike;   /* ten crashes or more, five times the usual, and beyond chance */
};

/* What a cluster has had before a window, and within it. */
struct spike_counts {
    int64_t first;           /* the time of its first crash */
    uint32_t before, within; /* the first counts from SPIKE_PAST before the window */
};
#define SPIKE_PAST (7 * DAY)

/* A cluster that began less than an hour before the window has no usual rate, and no spike. */
struct surge surge_in(struct spike_counts counts, int64_t since, int64_t until);
/* The same, with the counts from the store. */
MUST_CHECK bool surge_of(struct store *store, int64_t cluster, int64_t since, int64_t until,
                         struct surge *surge, struct error *error);
