/* Confinement for SQL that came over the network. While a thread holds a cell, whatever it runs on that store
 * has a deadline and a cap on memory, and cannot read specimens. The caller caps the rows.
 *
 *     GUARD(user_sql_leave) struct user_sql_cell cell;
 *     user_sql_enter(&cell, store, redact);
 *     ... user_query_start, query_next ...
 *     return user_query_finish(&query, error);
 */
#pragma once

#include "base/time.h"
#include "schema/query.h"

#define CELL_TIME (10 * SECOND)
#define CELL_MOST_BYTES (256 * MIB)
#define CELL_MOST_VALUE_BYTES MIB
#define CELL_MOST_SQL_BYTES (64 * KIB)

struct user_sql_cell {
    struct store *store;
    bool redact;       /* messages and addresses read as NULL; registers and the red zone are refused */
    int64_t began;     /* by time_monotonic */
    int64_t time;      /* allowed; may be changed after entering */
    int64_t bytes;     /* allocated by SQLite since then */
    const char *fault; /* why it stopped the statement */
    int usual_length;
};

/* Makes the cap on memory work. Call it before the first store is opened. */
void user_sql_meter_memory(void);
/* Sets the time that later cells allow, in place of CELL_TIME. Call it before any thread is started. */
void user_sql_allow_time(int64_t time);

/* One cell at a time for a thread. End its queries before leaving. */
void user_sql_enter(struct user_sql_cell *cell, struct store *store, bool redact);
void user_sql_leave(struct user_sql_cell *cell);
#define user_sql_leave_guard user_sql_leave

/* As query_finish, with words that name the limit that was met and not the database's path. */
MUST_CHECK bool user_query_finish(struct query *query, struct error *error);
/* After any other failure inside a cell: if a limit was the cause, says so in `error` and returns true. */
bool user_sql_explain(const struct user_sql_cell *cell, struct error *error);

/* For user_sql.c. */
struct user_sql_cell *cell_of(const struct store *store);
MUST_CHECK bool cell_check_text(const struct user_sql_cell *cell, const char *sql, struct error *error);
int cell_authorize(void *context, int action, const char *table, const char *column, const char *database,
                   const char *view);
