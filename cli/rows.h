/* The rows of any query, on stdout. */
#pragma once

#include "schema/query.h"

enum row_format { ROWS_AS_TABLE, ROWS_AS_CSV, ROWS_AS_JSON };

/* Runs the query to its end. A blob is printed in hex. */
MUST_CHECK bool print_rows(struct query *query, enum row_format format, struct error *error);
