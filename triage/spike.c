#include "triage/spike.h"

#include "base/time.h"
#include "epidemiology/statistics.h"
#include "triage/queries.h"

#define PAST (7 * DAY)
/* Every busy cluster is tested again and again, so a spike must be rare indeed. */
#define MOST_CHANCE 1e-6
enum { FEWEST_CRASHES = 10, LEAST_RATIO = 5 };

bool surge_of(struct store *store, int64_t cluster, int64_t since, int64_t until, struct surge *surge,
              struct error *error)
{
    struct query query = TRIAGE_QUERY(store, "spike.sql");
    bind_integer(&query, cluster);
    bind_integer(&query, since - PAST);
    bind_integer(&query, since);
    bind_integer(&query, until);
    *surge = (struct surge){0};
    if (query_next(&query) && column_maybe(&query, 0).known) {
        double past = (double)MIN(since - column_integer(&query, 0), PAST), window = (double)(until - since);
        double before = column_real(&query, 1), now = column_real(&query, 2);
        surge->crashes = column_integer(&query, 2);
        surge->usual = past >= HOUR ? before * window / past : 0;
        surge->is_spike = past >= HOUR && now >= FEWEST_CRASHES && now >= LEAST_RATIO * surge->usual &&
                          binomial_tail(now, now + before, window / (window + past)) < MOST_CHANCE;
    }
    return query_finish(&query, error);
}
