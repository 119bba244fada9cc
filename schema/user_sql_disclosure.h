/* Users' SQL for a reader who may not see all of a record. Temporary views take the names of the tables and
 * views that hold the process's data, and give it as record/disclosure.h allows. For user_sql_cell.c. */
#pragma once

#include "schema/user_sql_cell.h"

/* The names of the views that may read the real columns begin with this, and no query may have it. */
#define DISCLOSING_PREFIX "disclosing_"

MUST_CHECK bool disclosure_views_make(struct user_sql_cell *cell, struct error *error);
/* Whether only those views may read a column of the file. */
bool column_needs_disclosure(const char *table, const char *column);
