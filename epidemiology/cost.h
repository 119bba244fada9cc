/* What crashes cost, in whatever currency the user counts in. */
#pragma once

#include "record/json.h"

struct prices {
    double per_crash;
    int64_t restart_time; /* for which each crash wastes its host, at the inventory's price */
};

static inline bool prices_given(const struct prices *prices)
{
    return prices->per_crash > 0 || prices->restart_time > 0;
}

/* The cost of a cohort of snapshot.h. NAN without prices, or if only a restart time is given and none of the
 * cohort's hosts has a price. */
double cohort_cost(const json_t *cohort, const struct prices *prices);
/* Gives each cohort or slice of an array its `cost`, and sorts them, costliest first. False if there are
 * some, and none has a cost. */
bool rank_by_cost(json_t *cohorts, const struct prices *prices);
