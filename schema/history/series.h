/* The store's series, each looked up once. Declare a table as `struct series_table table = {store}`, and use
 * it for no longer than a transaction that may be rolled back. */
#pragma once

#include "base/map.h"
#include "schema/query.h"

struct series {
    int64_t number;
    const char *name;
    bool cumulative;
    bool is_share;   /* its rate, or its value, is a part of the time */
    bool is_average; /* one of the kernel's running averages of pressure, which says nothing that the totals
                        do not */
    double ceiling;  /* at which it sticks; or 0 */
    const char *error_kind; /* of the view hardware_errors, if it counts those */
};

struct series_table {
    struct store *store;
    struct map by_number, by_name;
    struct arena arena;
};

void series_table_release(struct series_table *table);
#define series_table_release_guard series_table_release

/* Both give NULL on failure. series_stored adds a name that is new. */
const struct series *series_numbered(struct series_table *table, int64_t number, struct error *error);
const struct series *series_stored(struct series_table *table, const char *name, struct error *error);

/* Runs a statement of schema/history/history.sql. */
#define history_query(store, name, ...) \
    query_start(store, schema_assets, "history/history.sql:" name, __VA_ARGS__)
