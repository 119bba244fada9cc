/* Stored records in bulk, one JSON object a line. */
#pragma once

#include "schema/query.h"

/* Prints the crashes whose numbers the query gives, and finishes it. It stops if standard output fails. */
MUST_CHECK bool print_records(struct store *store, struct query *crashes, struct error *error);
