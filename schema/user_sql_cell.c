#include "schema/user_sql_cell.h"

#include "base/text.h"
#include "schema/user_sql_disclosure.h"

#include <strings.h>

static struct user_sql_cell *held;

void user_sql_cap_memory(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1);
    sqlite3_hard_heap_limit64(CELL_MOST_BYTES);
}

static int deny(struct user_sql_cell *cell, const char *reason)
{
    cell->fault = reason;
    return SQLITE_DENY;
}

static bool is_raw_storage(const char *table)
{
    return !strcasecmp(table, "dbstat") || !strcasecmp(table, "sqlite_dbpage") ||
           !strcasecmp(table, "sqlite_stmt");
}

bool cell_check_text(const struct user_sql_cell *cell, const char *sql, struct error *error)
{
    if (strlen(sql) > CELL_MOST_SQL_BYTES)
        return failure(error, "the query is longer than 64 KiB");
    /* The authorizer cannot tell a view's reading from that of a subquery with the view's name. */
    return cell->disclosure == DISCLOSE_ALL || !strcasestr(sql, DISCLOSING_PREFIX) ||
           failure(error,
                   "a query cannot have '" DISCLOSING_PREFIX "', which begins the names of private views");
}

int cell_authorize(void *context, int action, const char *table, const char *column, const char *database,
                   const char *view)
{
    struct user_sql_cell *cell = context;
    if (action != SQLITE_READ)
        return SQLITE_OK;
    /* The index of searches holds messages. */
    if (is_raw_storage(table) || (database && text_starts_with(table, "search_")))
        return deny(cell, "the database's own storage cannot be read through the service");
    /* A query can give its own subquery the view's name, so the view gets no more than NULL. */
    if (text_equal(table, "specimen") && text_equal(column, "bytes"))
        return text_equal(view, "specimens") ? SQLITE_IGNORE : deny(cell, "specimens cannot be read by SQL");
    bool is_hidden = cell->disclosure != DISCLOSE_ALL && text_equal(database, "main") &&
                     column_needs_disclosure(table, column);
    if (is_hidden && !text_starts_with(view, DISCLOSING_PREFIX))
        return deny(cell, "this would read process memory; name the view without 'main.'");
    return SQLITE_OK;
}

struct user_sql_cell *cell_of(const struct store *store)
{
    return held && held->store == store ? held : NULL;
}

bool user_sql_enter(struct user_sql_cell *cell, struct store *store, enum disclosure disclosure,
                    struct error *error)
{
    *cell = (struct user_sql_cell){store, disclosure};
    if (disclosure != DISCLOSE_ALL && !disclosure_views_make(cell, error))
        return false;
    sqlite3_limit(store_connection(store), SQLITE_LIMIT_LENGTH, CELL_MOST_VALUE_BYTES);
    /* It stays in force, since a statement is compiled again whenever the schema changes. */
    sqlite3_set_authorizer(store_connection(store), cell_authorize, cell);
    held = cell;
    return true;
}

void user_sql_leave(struct user_sql_cell *cell)
{
    sqlite3_set_authorizer(store_connection(cell->store), NULL, NULL);
    store_close(cell->records);
    held = NULL;
}

bool user_sql_explain(const struct user_sql_cell *cell, struct error *error)
{
    int status = sqlite3_errcode(store_connection(cell->store));
    const char *fault = status == SQLITE_NOMEM    ? "the query needs more than 256 MiB of memory"
                        : status == SQLITE_TOOBIG ? "a value is larger than 16 MiB"
                                                  : cell->fault;
    if (fault)
        error_set(error, "%s", fault);
    return fault != NULL;
}

bool user_query_finish(struct query *query, struct error *error)
{
    const struct user_sql_cell *cell = cell_of(query->store);
    if (query_finish(query, error))
        return true;
    if (!cell || user_sql_explain(cell, error))
        return false;
    return failure(error, "%s", sqlite3_errmsg(store_connection(query->store)));
}
