/* What a set of crashes has in common, and when it began. docs/epidemiology.md explains the method. */
#pragma once

#include "epidemiology/population/population.h"
#include "epidemiology/summary.h"

/* Factors and onsets pass at this false-discovery rate. */
#define MOST_Q 0.01
enum { MOST_FACTORS = 20 };

/* Some of a population's episodes, in its order. */
struct cohort {
    const struct episode **items;
    size_t count;
};

struct factor {
    const char *dimension, *value;
    const struct trait *trait;     /* or else... */
    const struct machine *machine; /* ...the one machine that it names */
    bool by_exposure;              /* the baseline is the inventory, not the other crashes */
    bool explains_onset;
    struct rate_ratio ratio;
    double p, q;
    double evidence;   /* a log likelihood ratio, for ranking */
    double dispersion; /* how many episodes count as one observation */
    double expected;   /* episodes */
    uint32_t episodes, crashes, hosts;
    /* The cohort's episodes for which the dimension is known; 0 if only the onset names the factor. */
    uint32_t among;
    uint32_t controls_with, controls_without; /* the other crashes, where they are the baseline */
    const struct trait *travels_with;         /* the stronger factor that explains it away */
};
typedef VECTOR(struct factor) factor_list;

struct onset {
    bool found;
    struct window raised; /* `until` is INT64_MAX unless the rate has come down again */
    double per_day_before, per_day_after;
    struct rate_ratio ratio;
    double p, q;
    const struct trait *arrived[MOST_ARRIVALS];
    size_t arrivals;
};

struct cohort_result {
    uint64_t crashes, episodes;
    uint64_t on_suspects, in_ci; /* of its crashes */
    uint32_t hosts, machines;
    struct window seen;  /* its first crash and its last; empty if none has a time */
    double hourly_price; /* the mean, over its crashes, of their hosts' prices; NAN if none has one */
    struct onset onset;
    factor_list factors; /* strongest first */
};

/* Working memory for studying many cohorts of one population. */
struct workbench;
struct workbench *workbench_new(const struct population *population);
void workbench_free(struct workbench *bench);
DEFINE_GUARD(struct workbench *, workbench_free)

struct cohort_result cohort_study(struct workbench *bench, struct cohort cohort);
void cohort_result_release(struct cohort_result *result);
#define cohort_result_release_guard cohort_result_release

bool factor_covers(const struct population *population, const struct factor *factor,
                   const struct episode *episode);
/* Whether it tells where the crashes are, and not what software they are in. */
bool factor_is_place(const struct factor *factor);
