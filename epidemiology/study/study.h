/* What any set of crashes has in common: the question that the snapshot holds no answer to. */
#pragma once

#include "epidemiology/summary.h"
#include "epidemiology/table/members.h"

struct study {
    struct study_sample *sample; /* of sample.h; it holds the memory of the rest */
    struct value_set selected;   /* the numbers of its crashes */
    struct cohort_summary summary;
    finding_list findings; /* that the crashes have two causes, or that several hosts are one machine */
};

/* Takes the sample, and fills in a zeroed study. Call it in the transaction that the sample was loaded in. */
MUST_CHECK bool study_conclude(struct study *study, struct study_sample *sample, struct store *store,
                               struct error *error);
void study_release(struct study *study);
#define study_release_guard study_release

/* The cohort's JSON, with also `where`, which may be NULL, and its largest slices. Its `finding` also
 * says which hosts are one machine. */
json_t *study_to_json(const struct study *study, const char *where);
