/* The population in which some chosen crashes are studied: all of them, and the others of their setting. Its
 * verdicts are the snapshot's, since they rest on the whole fleet. */
#pragma once

#include "epidemiology/study/condition.h"
#include "epidemiology/survey/survey.h"
#include "epidemiology/table/filter.h"

enum sample_use {
    SAMPLE_FOR_STUDY,
    SAMPLE_FOR_SYMBOLS, /* as for a study, and its crashes are grouped by symbol too */
    SAMPLE_FOR_COUNTS,  /* each crash is an episode of its own, and there are no others and no workbench */
};

struct study_sample {
    struct survey survey;      /* it has no verdicts of its own */
    struct cohort cohort;      /* the chosen crashes' episodes */
    struct value_set selected; /* their numbers */
    enum verdict *verdicts;    /* by a life's index */
    bool only_counts, fixes_program, fixes_counters;
    struct arena arena;
};

struct study_question {
    const struct crash_filter *filter;
    const struct condition *condition; /* may be NULL */
    enum sample_use use;
};

/* The crashes that pass the filter and the condition. Call this and the next inside the table's read
 * transaction. */
MUST_CHECK bool study_choose(struct store *store, const struct crash_table *table,
                             const struct study_question *question, member_list *chosen, struct error *error);
/* `members` are the chosen crashes, and it changes that list. The sample keeps nothing of the table. */
struct study_sample *study_sample_load(struct store *store, const struct crash_table *table,
                                       const struct study_question *question, member_list *members,
                                       struct error *error);
/* Completes it, in the same transaction. The table may be let go first. */
MUST_CHECK bool study_sample_prepare(struct study_sample *sample, struct store *store, struct error *error);
void study_sample_free(struct study_sample *sample);
DEFINE_GUARD(struct study_sample *, study_sample_free)
