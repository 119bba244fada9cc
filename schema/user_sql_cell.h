/* Confinement for SQL that came over the network: whatever runs on a store inside a cell cannot read
 * specimens. It is for the process of server/inquiry/, which adds the deadline and the caps on rows. */
#pragma once

#include "record/disclosure.h"
#include "schema/query.h"

#define CELL_MOST_BYTES (256 * MIB)
#define CELL_MOST_VALUE_BYTES (16 * MIB)
#define CELL_MOST_SQL_BYTES (64 * KIB)

struct user_sql_cell {
    struct store *store;
    enum disclosure disclosure;
    struct store *records; /* a second connection, once the disclosure needs one */
    const char *fault;     /* why it stopped the statement */
};

/* Caps the memory of SQLite in this whole process. Call it before the first store is opened. */
void user_sql_cap_memory(void);

/* One cell at a time. After leaving it, the store is good only for closing. Leave it even if entering fails.
 */
MUST_CHECK bool user_sql_enter(struct user_sql_cell *cell, struct store *store, enum disclosure disclosure,
                               struct error *error);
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
