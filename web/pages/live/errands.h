/* Running a user's SQL for a page. It can take seconds, so each errand has a process of its own
 * (ingest/inquiry/). A failure is the user's to mend. */
#pragma once

#include "web/site.h"

#define CSV_PATH "/sql.csv"

/* {columns: [name], rows: [[value]], cut (there are more), milliseconds}; NULL on failure. */
json_t *errand_query(struct website *website, const char *sql, struct error *error);
/* All of the rows, or an error if they do not fit. */
MUST_CHECK bool errand_csv(struct website *website, const char *sql, struct buffer *out, struct error *error);
/* What study_cohort gives, and the `numbers` of the crashes; NULL on failure. */
json_t *errand_study(struct website *website, const char *where, struct error *error);
