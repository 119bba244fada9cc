#include "schema/user_sql.h"

#include "base/text.h"
#include "schema/internal.h"
#include "schema/user_sql_cell.h"

struct inspection {
    struct user_sql_cell *cell; /* or NULL */
    bool refused, reads_snapshot;
    column_visitor *visit; /* or NULL */
    void *context;
};

static bool only_reads(int action, const char *first, const char *second)
{
    /* FTS5 asks for the last one when a check of integrity opens the search index. */
    static const char *const PRAGMAS[] = {"table_info",  "table_xinfo",  "table_list", "integrity_check",
                                          "quick_check", "data_version", NULL};
    static const char *const FUNCTIONS[] = {"load_extension", "fts3_tokenizer", NULL};
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return true;
    case SQLITE_FUNCTION:
        return !text_among(second, FUNCTIONS);
    case SQLITE_PRAGMA:
        return text_among(first, PRAGMAS);
    case SQLITE_UPDATE:
        /* SQLite asks this when it first meets a function such as json_each. A real one is not read-only. */
        return text_equal(first, "sqlite_master");
    default:
        return false;
    }
}

static int authorize(void *context, int action, const char *first, const char *second, const char *database,
                     const char *view)
{
    struct inspection *inspection = context;
    inspection->reads_snapshot |= action == SQLITE_READ && text_starts_with(first, "snapshot");
    /* What a view reads for itself is left out. SQLite gives a named subquery as a view too. */
    if (inspection->visit && action == SQLITE_READ && (!view || text_equal(first, "crashes")))
        inspection->visit(inspection->context, first, second);
    if (only_reads(action, first, second))
        return inspection->cell ? cell_authorize(inspection->cell, action, first, second, database, view)
                                : SQLITE_OK;
    inspection->refused = true;
    return SQLITE_DENY;
}

static bool is_blank(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    bool blank = sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK && !statement;
    sqlite3_finalize(statement);
    return blank;
}

static bool prepare_checked(struct query *query, const char *sql, const struct inspection *inspection,
                            struct error *error)
{
    sqlite3 *db = query->store->db;
    const char *rest;
    int status = sqlite3_prepare_v2(db, sql, -1, &query->statement, &rest);
    if (status != SQLITE_OK && inspection->cell && user_sql_explain(inspection->cell, error))
        return false;
    if (status != SQLITE_OK && !inspection->refused) {
        const char *message = sqlite3_errmsg(db);
        return failure(error, "%s%s", message,
                       text_starts_with(message, "no such")
                           ? "; 'epicore sql --views' lists the views and their columns, and text goes in "
                             "'single quotes'"
                           : "");
    }
    if (inspection->refused || !sqlite3_stmt_readonly(query->statement))
        return failure(error, "only a query that reads is allowed");
    if (!query->statement)
        return failure(error, "the query is empty");
    if (sqlite3_bind_parameter_count(query->statement))
        return failure(error, "a query cannot have parameters");
    return is_blank(db, rest) || failure(error, "give one statement at a time");
}

static bool start_inspected(struct store *store, const char *sql, struct inspection inspection,
                            struct query *query, bool *reads_snapshot, struct error *error)
{
    GUARD(query_end) struct query prepared = {.store = store, .owned = true};
    if (inspection.cell && !cell_check_text(inspection.cell, sql, error))
        return false;
    if (!inspection.cell)
        sqlite3_limit(store->db, SQLITE_LIMIT_LENGTH, USER_SQL_MOST_VALUE_BYTES);
    sqlite3_set_authorizer(store->db, authorize, &inspection);
    bool allowed = prepare_checked(&prepared, sql, &inspection, error);
    sqlite3_set_authorizer(store->db, inspection.cell ? cell_authorize : NULL, inspection.cell);
    if (!allowed)
        return false;
    *query = prepared;
    prepared.statement = NULL;
    if (reads_snapshot)
        *reads_snapshot = inspection.reads_snapshot;
    return true;
}

bool user_query_start(struct store *store, const char *sql, struct query *query, bool *reads_snapshot,
                      struct error *error)
{
    return start_inspected(store, sql, (struct inspection){cell_of(store)}, query, reads_snapshot, error);
}

static bool start_condition(struct store *store, const char *condition, struct inspection inspection,
                            struct query *query, bool *reads_snapshot, struct error *error)
{
    /* Text that compiles both bare and in parentheses is one whole expression. */
    GUARD(free) char *bare = must_format("SELECT 1 FROM crashes WHERE %s", condition);
    GUARD(free)
    char *wrapped = must_format("SELECT number FROM crashes WHERE (%s\n) ORDER BY number", condition);
    GUARD(query_end) struct query trial = {0};
    if (!start_inspected(store, bare, inspection, &trial, NULL, error))
        return false;
    return user_query_start(store, wrapped, query, reads_snapshot, error) ||
           failure(error, "the condition must be one SQL expression");
}

bool user_cohort_start(struct store *store, const char *condition, struct query *query, bool *reads_snapshot,
                       struct error *error)
{
    return start_condition(store, condition, (struct inspection){cell_of(store)}, query, reads_snapshot,
                           error);
}

bool user_condition_inspect(struct store *store, const char *condition, column_visitor *visit, void *context,
                            struct error *error)
{
    GUARD(query_end) struct query query = {0};
    struct inspection inspection = {cell_of(store), .visit = visit, .context = context};
    return start_condition(store, condition, inspection, &query, NULL, error);
}
