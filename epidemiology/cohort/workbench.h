/* The steps of cohort_study. */
#pragma once

#include "epidemiology/cohort/cohort.h"
#include "epidemiology/population/order.h"

enum { SAMPLE_SIZE = 8192, SAMPLE_WORDS = SAMPLE_SIZE / 64 };

/* An onset takes this many episodes at the higher rate. */
enum { LEAST_RAISED = 5 };

/* A cohort's episodes that have one trait, or any of one dimension. */
struct cohort_tally {
    uint32_t episodes, controls;
    double excess; /* summed over them: by how many episodes their machine has more than its share */
};

/* Evenly spread episodes, from which to tell how two traits go together. */
struct cohort_sample {
    episode_list episodes;
    uint64_t **members; /* by a trait's index: a bit for each episode that has it, or NULL until needed */
};

struct workbench {
    const struct population *population;
    /* These three are zero between cohorts. */
    struct cohort_tally *tallies;           /* by a trait's index */
    struct cohort_tally *dimension_tallies; /* by a dimension's index */
    trait_list touched;
    trait_list traits;  /* of one episode */
    uint64_t pass;      /* rises with each count of hosts */
    uint64_t *last_met; /* by a life's index: the pass that last met it */
    struct cohort_sample of_crashes, of_exposure;
    struct arena arena;
};

/* factors.c. Appends the traits and machines that are in excess, each with its `p` multiplied by the number
 * of values of its dimension. */
void test_factors(struct workbench *bench, struct cohort cohort, factor_list *candidates);
/* Sets the ratio of a candidate that has passed. */
void estimate_factor(struct factor *factor);

/* onset.c. The likeliest step up, with a `p` that allows for the search. `found` says that there is one.
 * `listed` is how many of the episodes are on listed hosts. */
struct onset test_onset(const struct population *population, struct cohort in_time_order, size_t listed);

/* arrivals.c. Names what appeared in the fleet at the onset, and is in the crashes that followed. */
void find_arrivals(struct workbench *bench, struct cohort in_time_order, struct onset *onset);

/* confounding.c. Puts causes before what travels with them, and the program and its build last. */
void rank_factors(struct workbench *bench, struct cohort cohort, factor_list *factors);
