/* The SQL in the address of the console or of a study. It can take seconds, so it is run before the page
 * takes its turn, and by a process of its own (server/inquiry/). */
#pragma once

#include "web/page.h"

#define CSV_PATH "/sql.csv"

/* Does nothing if the page has no SQL. Otherwise it sets the page's `result`: for the console the JSON of
 * INQUIRY_ROWS with `milliseconds`, and for a study that of INQUIRY_COHORT. For SQL that is refused it sets
 * the `complaint`, to be shown beside it. */
void user_query_run(struct web_page *page, struct study *study);
/* Writes all of the console's rows in place of a page, or fails if they do not fit. */
void user_query_as_csv(struct web_page *page);

/* Inside the form of a query: the sign that a script shows while it runs, and how many others are running. */
void write_running_sign(struct web_page *page);
