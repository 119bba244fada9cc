/* What any set of crashes has in common: the question that the snapshot holds no answer to. */
#pragma once

#include "epidemiology/summary.h"
#include "epidemiology/table/members.h"

struct study_sample; /* of sample.h */

/* It keeps nothing of the sample, which is far larger. */
struct study {
    struct value_set selected; /* the numbers of its crashes */
    struct cohort_summary summary;
    finding_list findings;     /* that the crashes have two causes, or that several hosts are one machine */
    json_t *cohort, *overview; /* they hold the texts of those two */
    json_t *slices;
    struct arena arena;
};

/* Prepares the sample, frees it, and fills in a zeroed study. Call it in the transaction that the sample was
 * loaded in. */
MUST_CHECK bool study_conclude(struct study *study, struct study_sample *sample, struct store *store,
                               struct error *error);
/* `copy` is zeroed. */
void study_copy(struct study *copy, const struct study *study);
void study_release(struct study *study);
#define study_release_guard study_release

/* The cohort's JSON, with also `where`, which may be NULL, and its largest slices. Its `finding` also
 * says which hosts are one machine. */
json_t *study_to_json(const struct study *study, const char *where);
