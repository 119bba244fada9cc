#include "triage/spike.h"

#include "epidemiology/statistics.h"
#include "triage/queries.h"

/* Every busy cluster is tested again and again, so a spike must be rare indeed. */
#define MOST_CHANCE 1e-6
enum { FEWEST_CRASHES = 10, LEAST_RATIO = 5 };

struct surge surge_in(struct spike_counts counts, int64_t since, int64_t until)
{
    double past = (double)MIN(since - counts.first, SPIKE_PAST), window = (double)(until - since);
    double before = counts.before, now = counts.within;
    struct surge surge = {counts.within, past >= HOUR ? before * window / past : 0};
    surge.is_spike = past >= HOUR && now >= FEWEST_CRASHES && now >= LEAST_RATIO * surge.usual &&
                     binomial_tail(now, now + before, window / (window + past)) < MOST_CHANCE;
    return surge;
}

bool surge_of(struct store *store, int64_t cluster, int64_t since, int64_t until, struct surge *surge,
              struct error *error)
{
    struct query query = TRIAGE_QUERY(store, "spike.sql", cluster, since - SPIKE_PAST, since, until);
    *surge = (struct surge){0};
    if (query_next(&query) && column_maybe(&query, 0).known)
        *surge =
            surge_in((struct spike_counts){column_integer(&query, 0), (uint32_t)column_integer(&query, 1),
                                           (uint32_t)column_integer(&query, 2)},
                     since, until);
    return query_finish(&query, error);
}
