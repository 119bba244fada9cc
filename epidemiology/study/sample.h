/* The population in which some chosen crashes are studied: all of them, and the others of their setting. Its
 * verdicts are the snapshot's, since they rest on the whole fleet. */
#pragma once

#include "epidemiology/study/condition.h"
#include "epidemiology/survey/survey.h"
#include "epidemiology/table/filter.h"

struct study_sample {
    struct survey survey;      /* it has no verdicts of its own */
    struct cohort cohort;      /* the chosen crashes' episodes */
    struct value_set selected; /* their numbers */
    enum verdict *verdicts;    /* by a life's index */
    bool fixes_program, fixes_counters;
    struct arena arena;
};

/* The chosen crashes pass the filter and the condition, which may be NULL. With `only_count`, each is an
 * episode of its own, and there are no others and no workbench. Call it inside the table's read transaction.
 * The sample keeps nothing of the table. */
struct study_sample *study_sample_load(struct store *store, const struct crash_table *table,
                                       const struct crash_filter *filter, const struct condition *condition,
                                       bool only_count, struct error *error);
void study_sample_free(struct study_sample *sample);
DEFINE_GUARD(struct study_sample *, study_sample_free)
