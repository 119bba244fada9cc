/* A population's episodes, sorted into a cohort for each group of one grouping. */
#pragma once

#include "epidemiology/cohort/cohort.h"

struct partition {
    struct cohort *cohorts; /* by each group's index */
    size_t count;
    const struct episode **storage;
};

struct partition partition_by(const struct population *population, enum grouping grouping);
void partition_release(struct partition *partition);
#define partition_release_guard partition_release
