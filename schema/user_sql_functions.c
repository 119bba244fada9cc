#include "schema/user_sql_functions.h"

#include "schema/query.h"

struct guarded {
    const char *name;
    int arguments;
    const char *(*may_run)(int64_t work);
    sqlite3_stmt *call; /* of the built-in function, on a connection where nothing hides it */
};

static const struct guarded SLOW[] = {{"instr", 2}, {"replace", 3}, {"trim", 2},
                                      {"ltrim", 2}, {"rtrim", 2},   {"like", 2},
                                      {"like", 3},  {"glob", 2},    {"json_patch", 2}};

static bool prepare_call(struct guarded *function)
{
    GUARD(free)
    char *sql = must_format("SELECT %s(?, ?%s)", function->name, function->arguments == 3 ? ", ?" : "");
    sqlite3 *db;
    if (sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK)
        sqlite3_prepare_v2(db, sql, -1, &function->call, NULL);
    if (!function->call)
        sqlite3_close(db);
    return function->call != NULL;
}

static void release(void *context)
{
    struct guarded *function = context;
    sqlite3 *db = function->call ? sqlite3_db_handle(function->call) : NULL;
    sqlite3_finalize(function->call);
    sqlite3_close(db);
    free(function);
}

static void pass_on(sqlite3_context *context, sqlite3_stmt *call, int count, sqlite3_value **arguments)
{
    sqlite3 *db = sqlite3_db_handle(call);
    int status = SQLITE_OK;
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH,
                  sqlite3_limit(sqlite3_context_db_handle(context), SQLITE_LIMIT_LENGTH, -1));
    for (int i = 0; i < count && !status; i++)
        status = sqlite3_bind_value(call, i + 1, arguments[i]);
    if (!status && sqlite3_step(call) == SQLITE_ROW)
        sqlite3_result_value(context, sqlite3_column_value(call, 0));
    else
        sqlite3_result_error(context, sqlite3_errmsg(db), -1);
    sqlite3_reset(call);
}

static int64_t length_of(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    return type == SQLITE_TEXT || type == SQLITE_BLOB ? sqlite3_value_bytes(value) : 1;
}

static void run(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct guarded *function = sqlite3_user_data(context);
    const char *refusal = function->may_run(length_of(arguments[0]) * length_of(arguments[1]));
    if (refusal)
        sqlite3_result_error(context, refusal, -1);
    else if (function->call || prepare_call(function))
        pass_on(context, function->call, count, arguments);
    else
        sqlite3_result_error_nomem(context);
}

void guard_slow_functions(struct store *store, const char *(*may_run)(int64_t work))
{
    for (size_t i = 0; i < COUNT_OF(SLOW); i++) {
        struct guarded *function = NEW(struct guarded);
        *function = (struct guarded){SLOW[i].name, SLOW[i].arguments, may_run};
        sqlite3_create_function_v2(store_connection(store), function->name, function->arguments,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, function, run, NULL,
                                   NULL, release);
    }
}
