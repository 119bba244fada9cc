#include "schema/user_sql_cell.h"

#include "base/text.h"

#include <ctype.h>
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

static int authorize_redacted(struct user_sql_cell *cell, const char *table, const char *column)
{
    static const char *const BLANK[][2] = {{"crash_detail", "message"},
                                           {"crash_detail", "fault_address"},
                                           {"crash_detail", "instruction"},
                                           {"crash_detail", "target"},
                                           {"frames", "offset"}};
    for (size_t i = 0; i < COUNT_OF(BLANK); i++)
        if (text_equal(table, BLANK[i][0]) && text_equal(column, BLANK[i][1]))
            return SQLITE_IGNORE;
    /* Their views would show NULL as 0x0. */
    if (text_equal(column, "register_values") || text_equal(column, "red_zone_values"))
        return deny(cell, "the values of registers and of the red zone are hidden by --redact");
    return SQLITE_OK;
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* As a word of its own, but not as the start of 'frame-pointer'. */
static bool names(const char *sql, const char *table)
{
    for (const char *at = sql; (at = strcasestr(at, table)); at++) {
        const char *end = at + strlen(table);
        if ((at == sql || !is_in_word(at[-1])) && !is_in_word(*end) && !(*end == '-' && is_in_word(end[1])))
            return true;
    }
    return false;
}

bool cell_check_text(const struct user_sql_cell *cell, const char *sql, struct error *error)
{
    if (strlen(sql) > CELL_MOST_SQL_BYTES)
        return failure(error, "the query is longer than 64 KiB");
    /* The authorizer cannot tell a view's reading of these from that of a subquery with the view's name. */
    return !cell->redact || !(names(sql, "part") || names(sql, "frame")) ||
           failure(
               error,
               "under --redact a query cannot have the word 'part' or 'frame', which name private tables");
}

int cell_authorize(void *context, int action, const char *table, const char *column, const char *database,
                   const char *view)
{
    struct user_sql_cell *cell = context;
    (void)database;
    if (action != SQLITE_READ)
        return SQLITE_OK;
    if (is_raw_storage(table))
        return deny(cell, "the database's own storage cannot be read through the service");
    /* A query can give its own subquery the view's name, so the view gets no more than NULL. */
    if (text_equal(table, "specimen") && text_equal(column, "bytes"))
        return text_equal(view, "specimens") ? SQLITE_IGNORE : deny(cell, "specimens cannot be read by SQL");
    return cell->redact ? authorize_redacted(cell, table, column) : SQLITE_OK;
}

struct user_sql_cell *cell_of(const struct store *store)
{
    return held && held->store == store ? held : NULL;
}

void user_sql_enter(struct user_sql_cell *cell, struct store *store, bool redact)
{
    *cell = (struct user_sql_cell){store, redact};
    sqlite3_limit(store_connection(store), SQLITE_LIMIT_LENGTH, CELL_MOST_VALUE_BYTES);
    /* It stays in force, since a statement is compiled again whenever the schema changes. */
    sqlite3_set_authorizer(store_connection(store), cell_authorize, cell);
    held = cell;
}

void user_sql_leave(struct user_sql_cell *cell)
{
    sqlite3_set_authorizer(store_connection(cell->store), NULL, NULL);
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
