/* One population with its verdicts, and the results that are drawn from them, in figures and in words. */
#pragma once

#include "epidemiology/cohort/cohort.h"
#include "epidemiology/history/metrics.h"
#include "epidemiology/hosts/verdicts.h"
#include "epidemiology/words.h"

struct survey {
    struct population *population;
    struct verdicts *verdicts;
    struct workbench *bench;
    struct measurements *measurements; /* NULL until survey_measure */
};

/* Takes a population that has just been loaded, in the same transaction. */
struct survey *survey_new(struct store *store, struct population *population, struct error *error);
/* Reads the hosts' counters, in the same transaction, so that they can be factors. It is the slow part. */
MUST_CHECK bool survey_measure(struct survey *survey, struct store *store, bool selected_only,
                               struct error *error);
/* The first is for one that the caller has put together. */
void survey_release(struct survey *survey);
void survey_free(struct survey *survey);
DEFINE_GUARD(struct survey *, survey_free)

/* The texts of what follows are in `arena`, or in the population. */

/* cohorts.c. Studies a cohort. It leaves the id, label, signature, symbol and split to the caller. */
struct cohort_summary describe_cohort(struct survey *survey, struct cohort cohort, struct arena *arena);
/* The cohort's commonest group, by crashes. */
const struct population_group *commonest_group(struct cohort cohort, enum grouping grouping);

/* counters.c. Puts the counters that pass among a cohort's factors, which have room, and says what they did.
 */
void add_metric_factors(struct cohort_summary *summary, const metric_factor_list *metrics,
                        struct arena *arena);
void tell_metric_factors(struct buffer *text, const metric_factor_list *metrics);

/* split.c. A finding if the cohort hides two populations that differ in mechanism and in place, else NULL.
 * `symbol` is the function that its crashes share, or NULL. */
struct fleet_finding *find_split(struct survey *survey, struct cohort cohort, const char *symbol,
                                 struct arena *arena);

/* findings.c. Completes an overview whose findings so far are the splits. `clusters` are the largest ones,
 * largest first. */
struct ruleset;
typedef VECTOR(struct cohort_summary) summary_list;
void describe_overview(struct overview *overview, const struct survey *survey, const struct ruleset *rules,
                       const summary_list *clusters, struct arena *arena);
