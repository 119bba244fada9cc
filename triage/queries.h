/* For the files of this folder, each of which keeps its SQL in a file of the same name. */
#pragma once

#include "schema/query.h"
#include "schema/rows/write.h"

#define TRIAGE_QUERY(store, name, ...) query_start(store, triage_assets, "" name, __VA_ARGS__)

/* Finishes a query of one row, and gives its object, or JSON null if there is none. NULL on failure. */
static inline json_t *first_row(struct query query, struct error *error)
{
    GUARD(json_decref) json_t *rows = rows_array(query, error);
    return rows ? json_incref(json_array_get(rows, 0)) ?: json_null() : NULL;
}
