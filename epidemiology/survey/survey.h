/* One population with its verdicts, and the results that are drawn from them, in JSON and in words. */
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

/* Call it inside a transaction. */
struct survey *survey_new(struct store *store, const struct population_options *options, struct error *error);
/* Reads the hosts' counters, in the same transaction, so that they can be factors. It is the slow part. */
MUST_CHECK bool survey_measure(struct survey *survey, struct store *store, bool selected_only,
                               struct error *error);
void survey_free(struct survey *survey);
DEFINE_GUARD(struct survey *, survey_free)

static inline const char *baseline_name(bool by_inventory)
{
    return by_inventory ? "inventory" : "other crashes";
}

/* cohorts.c. Studies a cohort, and adds the members that snapshot.h lists to `object`, from `crashes` on. */
void describe_cohort(struct survey *survey, struct cohort cohort, json_t *object);
json_t *factor_json(const struct factor *factor);
/* The cohort's commonest group, by crashes. */
const struct population_group *commonest_group(struct cohort cohort, enum grouping grouping);

/* counters.c. Puts the counters that pass among a cohort's `factors`, and says what they did. */
void add_metric_factors(json_t *factors, const metric_factor_list *metrics);
void tell_metric_factors(struct buffer *text, const metric_factor_list *metrics);

/* split.c. A finding if the cohort hides two populations that differ in mechanism and in place, else NULL.
 * `subject` begins its sentence: "The crashes in f". */
json_t *find_split(struct survey *survey, struct cohort cohort, const char *subject);

/* findings.c */
struct ruleset;
/* The overview of snapshot.h. `splits` are findings by symbol, and `clusters` the largest cohorts, largest
 * first. */
json_t *describe_overview(const struct survey *survey, const struct ruleset *rules, json_t *splits,
                          json_t *clusters);
/* A finding that refers to nothing yet. */
json_t *finding_new(const char *kind, const char *title, const char *text);
/* Adds a name to the finding's "clusters", "labels" or "hosts", unless it is there or they are many. */
void finding_refer(json_t *finding, const char *list, const char *name);
