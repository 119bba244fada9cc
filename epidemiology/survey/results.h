/* A snapshot as it is computed, before it is stored: each body is JSON text. */
#pragma once

#include "base/system/parallel.h"
#include "epidemiology/survey/survey.h"

struct cohort_row {
    int64_t cluster; /* its number; 0 for a label */
    const char *key, *body;
    int64_t crashes, hosts;
};

struct host_row {
    const struct life *life;
    enum verdict verdict;
    bool alive;
    double p;
    struct maybe finish; /* unknown while it is alive */
    const char *body;
};

struct results {
    struct arena arenas[WIDEST_PARALLEL];
    const char *overview;
    VECTOR(struct cohort_row) cohorts; /* each kind largest first */
    VECTOR(struct host_row) hosts;     /* gravest first */
};

/* They point into the survey. */
struct results results_of(struct survey *survey, const struct ruleset *rules);
void results_release(struct results *results);
#define results_release_guard results_release
