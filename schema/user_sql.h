/* SQL that a user wrote. What came over the network runs inside a cell of schema/user_sql_cell.h. */
#pragma once

#include "schema/query.h"

#define USER_SQL_MOST_VALUE_BYTES (256 * MIB)

/* Prepares one statement that can only read this store: anything else is refused, and says why. Step it with
 * query_next. `reads_snapshot` may be NULL; it tells whether the statement reads the stored statistics. */
MUST_CHECK bool user_query_start(struct store *store, const char *sql, struct query *query,
                                 bool *reads_snapshot, struct error *error);
/* The same for the `number` of each row of the view `crashes` that meets a condition, in order. */
MUST_CHECK bool user_cohort_start(struct store *store, const char *condition, struct query *query,
                                  bool *reads_snapshot, struct error *error);
/* Checks that a condition is one expression, and tells `visit` of each column that its own text reads. */
typedef void column_visitor(void *context, const char *view, const char *column);
MUST_CHECK bool user_condition_inspect(struct store *store, const char *condition, column_visitor *visit,
                                       void *context, struct error *error);
