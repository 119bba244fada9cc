/* Prepared statements from embedded .sql files, cached for the life of the store.
 *
 * A name is "path.sql" for a whole file of the layer's asset table, or "path.sql:find" for what follows the
 * line `-- name: find` in it, up to the next such line. A failure is remembered, and makes the later calls
 * do nothing, so check once, at the end:
 *
 *     GUARD(query_end) struct query query = query_start(store, ingest_assets, "seen.sql:find", source);
 *     while (query_next(&query))
 *         use(column_integer(&query, 0));
 *     return query_finish(&query, error);
 */
#pragma once

#include "base/asset.h"
#include "record/fields.h"
#include "schema/store.h"

#include <sqlite3.h>

struct query {
    struct store *store;
    sqlite3_stmt *statement;
    int bound;  /* parameters so far */
    int status; /* SQLITE_OK before the first step */
    bool owned; /* the statement is not the cache's */
};

struct query query_named(struct store *store, const struct asset *assets, const char *name);
/* The same, with up to nine values after the name for the first parameters. Each is bound by its type. */
#define query_start(store, assets, name, ...)                     \
    ({                                                            \
        struct query started_ = query_named(store, assets, name); \
        __VA_OPT__(BIND_9(&started_, __VA_ARGS__);) started_;     \
    })
/* For SQL that the program composed. It is cached by its text, so bind what varies. */
struct query query_start_sql(struct store *store, const char *sql);

/* Each binds the next parameter. Text and bytes are not copied; a NULL pointer binds NULL. */
void bind_text(struct query *query, const char *text);
void bind_blob(struct query *query, const void *bytes, size_t size);
void bind_integer(struct query *query, int64_t value);
void bind_maybe(struct query *query, struct maybe value);
void bind_real(struct query *query, double value);

/* The number of a row in another table; 0 is NULL. */
static inline struct maybe row_reference(int64_t number)
{
    return (struct maybe){number, number != 0};
}

// clang-format off
#define BIND_1(query, value) \
    _Generic(value, char *: bind_text, const char *: bind_text, void *: bind_text, double: bind_real, \
             struct maybe: bind_maybe, default: bind_integer)(query, value)
#define BIND_2(query, value, ...) BIND_1(query, value) __VA_OPT__(; BIND_1(query, __VA_ARGS__))
#define BIND_3(query, value, ...) BIND_1(query, value) __VA_OPT__(; BIND_2(query, __VA_ARGS__))
#define BIND_4(query, value, ...) BIND_1(query, value) __VA_OPT__(; BIND_3(query, __VA_ARGS__))
#define BIND_5(query, value, ...) BIND_1(query, value) __VA_OPT__(; BIND_4(query, __VA_ARGS__))
#define BIND_6(query, value, ...) BIND_1(query, value) __VA_OPT__(; BIND_5(query, __VA_ARGS__))
#define BIND_7(query, value, ...) BIND_1(query, value) __VA_OPT__(; BIND_6(query, __VA_ARGS__))
#define BIND_8(query, value, ...) BIND_1(query, value) __VA_OPT__(; BIND_7(query, __VA_ARGS__))
#define BIND_9(query, value, ...) BIND_1(query, value) __VA_OPT__(; BIND_8(query, __VA_ARGS__))
// clang-format on

/* Steps to the next row. False at the end, or on failure. */
bool query_next(struct query *query);
/* Runs the statement if query_next has not, ends the query, and says whether all went well. */
MUST_CHECK bool query_finish(struct query *query, struct error *error);
/* Abandons a query. Harmless after query_finish. */
void query_end(struct query *query);
#define query_end_guard query_end

typedef VECTOR(int64_t) number_list;

/* Each of these runs a query and ends it, so give them none that has a guard:
 *
 *     query_run(query_start(store, assets, "clusters.sql:move", origin, destination), error)
 */
MUST_CHECK bool query_run(struct query query, struct error *error);
/* Sets `changed` if the statement wrote a row, and otherwise leaves it as it is. */
MUST_CHECK bool query_change(struct query query, bool *changed, struct error *error);
/* Gives the number of the row that an INSERT added. */
MUST_CHECK bool query_insert(struct query query, int64_t *number, struct error *error);
/* 0 for NULL or no row. */
MUST_CHECK bool query_number(struct query query, int64_t *number, struct error *error);
/* Appends the first column of each row. */
MUST_CHECK bool query_numbers(struct query query, number_list *numbers, struct error *error);
/* A copy of the first cell; NULL for NULL or no row. */
MUST_CHECK bool query_text(struct query query, struct arena *arena, const char **text, struct error *error);
/* For a query that writes SQL: runs the statements in its first cell. */
MUST_CHECK bool query_run_result(struct query query, struct error *error);

/* Columns count from 0. NULL reads as NULL, 0 or unknown. Text and bytes hold until the next step. */
static inline const char *column_text(const struct query *query, int column)
{
    return (const char *)sqlite3_column_text(query->statement, column);
}

static inline int64_t column_integer(const struct query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

static inline double column_real(const struct query *query, int column)
{
    return sqlite3_column_double(query->statement, column);
}

static inline struct maybe column_maybe(const struct query *query, int column)
{
    bool is_null = sqlite3_column_type(query->statement, column) == SQLITE_NULL;
    return is_null ? (struct maybe){0} : known(column_integer(query, column));
}

static inline const void *column_blob(const struct query *query, int column, size_t *size)
{
    const void *bytes = sqlite3_column_blob(query->statement, column);
    *size = (size_t)sqlite3_column_bytes(query->statement, column);
    return bytes;
}

/* Runs every statement under a name. They take no parameters. */
MUST_CHECK bool store_run(struct store *store, const struct asset *assets, const char *name,
                          struct error *error);
/* A copy of the SQL under a name, without its leading comments, for the caller to free. */
char *sql_named(const struct asset *assets, const char *name);

/* Call it before opening any connection. Only the first call in a process has an effect. */
void configure_sqlite(void);

/* For what this file does not wrap. */
sqlite3 *store_connection(struct store *store);
/* Describes the connection's last error, with the file's name and the cure. Returns false. */
bool store_failure(struct store *store, struct error *error);
