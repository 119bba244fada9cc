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

struct row_range {
    size_t first, end;
};

struct results {
    struct arena arenas[WIDEST_PARALLEL];
    const char *overview;
    VECTOR(struct cohort_row) cohorts; /* clusters and then labels, each largest first */
    VECTOR(struct host_row) hosts;     /* gravest first */
    struct row_range small;            /* of the cohorts: the small clusters */
    struct survey_jobs *jobs;          /* NULL once they are finished */
};

/* Fills in the hosts and the small clusters of zeroed results. Those are most of the rows and little of the
 * work, so they can be stored while the rest is computed. The results point into the survey. */
void results_begin(struct results *results, struct survey *survey, const struct ruleset *rules);
void results_finish(struct results *results);
void results_release(struct results *results);
#define results_release_guard results_release
