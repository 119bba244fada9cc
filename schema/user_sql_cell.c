#include "schema/user_sql_cell.h"

#include "base/text.h"
#include "schema/user_sql_functions.h"

#include <ctype.h>
#include <strings.h>

#define LARGE_BYTES (16 * KIB)
enum { STEPS_BETWEEN_CHECKS = 50 };

static const char OUT_OF_TIME[] = "it ran out of time";
static _Thread_local struct user_sql_cell *held;
static sqlite3_mem_methods plain;
static int64_t allowed_time = CELL_TIME;

static int is_late(void *context)
{
    struct user_sql_cell *cell = context;
    if (time_monotonic() - cell->began < cell->time)
        return 0;
    cell->fault = OUT_OF_TIME;
    return 1;
}

static const char *may_run(int64_t work)
{
    if (held && work > MOST_FUNCTION_WORK)
        return held->fault = "the query compares two texts that are too long";
    return held && is_late(held) ? held->fault : NULL;
}

/* SQLite's own heap limit is for the whole process, so one query could make the writer fail. */
static bool charge(int64_t bytes)
{
    if (!held)
        return true;
    if (bytes > 0 && held->bytes + bytes > (int64_t)CELL_MOST_BYTES) {
        held->fault = "the query needs more than 256 MiB of memory";
        return false;
    }
    /* A run of functions over large values has no step between them at which the deadline is checked. */
    if (bytes > (int64_t)LARGE_BYTES && is_late(held))
        return false;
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
                                           {"crashes", "target"},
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
    sqlite3 *db = store_connection(store);
    *cell =
        (struct user_sql_cell){store, redact, time_monotonic(), allowed_time,
                               .usual_length = sqlite3_limit(db, SQLITE_LIMIT_LENGTH, CELL_MOST_VALUE_BYTES)};
    guard_slow_functions(store, may_run);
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
