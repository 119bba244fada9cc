/* Whether a cluster crashes far more often than it used to. */
#pragma once

#include "schema/store.h"

struct surge {
    int64_t crashes; /* within the window */
    double usual;    /* in as long a time, over the week before */
    bool is_spike;   /* ten crashes or more, five times the usual, and beyond chance */
};

/* A cluster that began less than an hour before the window has no usual rate, and no spike. */
MUST_CHECK bool surge_of(struct store *store, int64_t cluster, int64_t since, int64_t until,
                         struct surge *surge, struct error *error);
