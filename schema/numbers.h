/* Queries whose parameters are all integers, each in one expression:
 *
 *     query_run(NUMBERS_QUERY(store, assets, "clusters.sql:move", origin, destination), error)
 */
#pragma once

#include "schema/query.h"

typedef VECTOR(int64_t) number_list;

/* Values past the statement's last parameter are left out, so that several statements can share one list. */
struct query numbers_query(struct store *store, const struct asset *assets, const char *name,
                           const int64_t *values, size_t count);
#define NUMBERS_QUERY(store, assets, name, ...)                        \
    numbers_query(store, assets, name, (const int64_t[]){__VA_ARGS__}, \
                  sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

/* Each of these finishes the query. */
MUST_CHECK bool query_run(struct query query, struct error *error);
/* Sets `changed` if the statement wrote a row, and otherwise leaves it as it is. */
MUST_CHECK bool query_change(struct query query, bool *changed, struct error *error);
/* 0 for NULL or no row. */
MUST_CHECK bool query_number(struct query query, int64_t *number, struct error *error);
/* Appends the first column of each row. */
MUST_CHECK bool query_numbers(struct query query, number_list *numbers, struct error *error);
/* A copy of the first cell; NULL for NULL or no row. */
MUST_CHECK bool query_text(struct query query, struct arena *arena, const char **text, struct error *error);
