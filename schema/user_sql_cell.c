#include "schema/user_sql_cell.h"

#include "base/text.h"

#include <strings.h>

enum { STEPS_BETWEEN_CHECKS = 50, MOST_PATTERN_BYTES = 1000 };

static const char OUT_OF_TIME[] = "it ran out of time";
static _Thread_local struct user_sql_cell *held;
static sqlite3_mem_methods plain;
static int64_t allowed_time = CELL_TIME;

/* SQLite's own heap limit is for the whole process, so one query could make the writer fail. */
static bool charge(int64_t bytes)
{
    if (!held)
        return true;
    if (bytes > 0 && held->bytes + bytes > (int64_t)CELL_MOST_BYTES) {
        held->fault = "the query needs more than 256 MiB of memory";
        return false;
    }
    held->bytes += bytes;
    return true;
}

static void *metered_malloc(int size)
{
    return charge(size) ? plain.xMalloc(size) : NULL;
}

static void *metered_realloc(void *memory, int size)
{
    return charge(size - plain.xSize(memory)) ? plain.xRealloc(memory, size) : NULL;
}

static void metered_free(void *memory)
{
    if (held)
        held->bytes -= plain.xSize(memory);
    plain.xFree(memory);
}

void user_sql_meter_memory(void)
{
    if (plain.xMalloc || sqlite3_config(SQLITE_CONFIG_GETMALLOC, &plain) != SQLITE_OK)
        return;
    sqlite3_mem_methods metered = plain;
    metered.xMalloc = metered_malloc;
    metered.xRealloc = metered_realloc;
    metered.xFree = metered_free;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &metered);
}

void user_sql_allow_time(int64_t time)
{
    allowed_time = time;
}

static int is_late(void *context)
{
    struct user_sql_cell *cell = context;
    if (time_monotonic() - cell->began < cell->time)
        return 0;
    cell->fault = OUT_OF_TIME;
    return 1;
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
    if (!cell->redact || !text_equal(table, "crash_detail"))
        return SQLITE_OK;
    if (text_equal(column, "register_values") || text_equal(column, "red_zone_values"))
        return deny(cell, "the values of registers and of the red zone are hidden by --redact");
    return text_equal(column, "message") ? SQLITE_IGNORE : SQLITE_OK;
}

struct user_sql_cell *cell_of(const struct store *store)
{
    return held && held->store == store ? held : NULL;
}

void user_sql_enter(struct user_sql_cell *cell, struct store *store, bool redact)
{
    sqlite3 *db = store_connection(store);
    *cell = (struct user_sql_cell){
        store,
        redact,
        time_monotonic(),
        allowed_time,
        .usual_length = sqlite3_limit(db, SQLITE_LIMIT_LENGTH, CELL_MOST_VALUE_BYTES),
        .usual_pattern_length = sqlite3_limit(db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, MOST_PATTERN_BYTES)};
    sqlite3_progress_handler(db, STEPS_BETWEEN_CHECKS, is_late, cell);
    /* It stays in force, since a statement is compiled again whenever the schema changes. */
    sqlite3_set_authorizer(db, cell_authorize, cell);
    held = cell;
}

void user_sql_leave(struct user_sql_cell *cell)
{
    sqlite3 *db = store_connection(cell->store);
    held = NULL;
    /* Setting one expires the cached statements that were compiled in the cell; clearing it does not. */
    sqlite3_set_authorizer(db, cell_authorize, cell);
    sqlite3_set_authorizer(db, NULL, NULL);
    sqlite3_progress_handler(db, 0, NULL, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, cell->usual_length);
    sqlite3_limit(db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, cell->usual_pattern_length);
}

bool user_sql_explain(const struct user_sql_cell *cell, struct error *error)
{
    if (cell->fault == OUT_OF_TIME)
        error_set(error, "the query ran for more than %g s; narrow it, or run it with 'epicore sql'",
                  (double)cell->time / SECOND);
    else if (cell->fault)
        error_set(error, "%s", cell->fault);
    return cell->fault != NULL;
}

bool user_query_finish(struct query *query, struct error *error)
{
    const struct user_sql_cell *cell = cell_of(query->store);
    if (query_finish(query, error))
        return true;
    if (!cell || user_sql_explain(cell, error))
        return false;
    if (query->status == SQLITE_TOOBIG)
        return failure(error, "a value is larger than 1 MiB");
    return failure(error, "%s", sqlite3_errmsg(store_connection(query->store)));
}
