/* Which counters were out of the ordinary before a cohort's crashes. Each episode is set against its own host
 * at other times, so a host that is always under pressure counts for nothing. docs/history.md explains the
 * method. */
#pragma once

#include "epidemiology/cohort/cohort.h"
#include "schema/history/series.h"

/* The episodes that were measured: all that have samples, or a random choice of them if they are many. */
struct measurements;

/* Call it inside the population's transaction. With `selected_only`, it measures only those episodes. */
struct measurements *measurements_new(struct store *store, const struct population *population,
                                      bool selected_only, struct error *error);
void measurements_free(struct measurements *measurements);
DEFINE_GUARD(struct measurements *, measurements_free)

struct metric_factor {
    const struct series *series;
    bool low;     /* a gauge that was low; else it was high */
    double share; /* of a host's time that counts as extreme: a tenth or a hundredth */
    uint32_t among, episodes, crashes, hosts; /* the episodes that were tested, and those that were extreme */
    double expected;
    struct rate_ratio ratio;
    double p, q;
    double before, usual; /* medians, over the extreme episodes */
    const struct series *travels_with;
};
typedef VECTOR(struct metric_factor) metric_factor_list;

/* Those that pass, strongest first, for the caller to release. `measurements` may be NULL. */
metric_factor_list test_metrics(const struct measurements *measurements, struct cohort cohort);
