#include "schema/draft.h"

#define START(name, ...) query_start(store, schema_assets, "draft.sql:" name, __VA_ARGS__)
#define RUN(name) store_run(store, schema_assets, "draft.sql:" name, error)

/* Dropping a tree overwrites all its pages in one step, so a larger one is first shortened row by row. */
enum { MOST_ROWS_DROPPED = 500000, ROWS_A_STEP = 2000 };

bool draft_create(struct store *store, const struct draft *draft, struct error *error)
{
    return query_run_result(START("create", draft->table, draft->changing), error);
}

char *draft_copy_sql(struct store *store, const struct draft *draft, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *sql;
    return query_text(START("copy", draft->table, draft->changing), &arena, &sql, error) ? must_copy(sql)
                                                                                         : NULL;
}

bool drafts_exchange(struct store *store, struct error *error)
{
    sqlite3_db_config(store_connection(store), SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
    bool done = RUN("open_catalog") && RUN("exchange") && query_run_result(START("announce"), error);
    sqlite3_db_config(store_connection(store), SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    bool closed = store_run(store, schema_assets, "draft.sql:close_catalog", done ? error : NULL);
    return done && closed;
}

static bool shorten(struct store *store, const char *table, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *count, *delete;
    int64_t rows;
    if (!query_text(START("count", table), &arena, &count, error) ||
        !query_text(START("shorten", table), &arena, &delete, error) ||
        !query_number(query_start_sql(store, count), &rows, error))
        return false;
    for (; rows > MOST_ROWS_DROPPED; rows -= ROWS_A_STEP) {
        if (!store_take_turn(store, error))
            return false;
        struct query query = query_start_sql(store, delete);
        bind_integer(&query, ROWS_A_STEP);
        if (!query_run(query, error))
            return false;
    }
    return store_commit(store, error);
}

bool drafts_drop(struct store *store, struct error *error)
{
    for (;;) {
        GUARD(arena_release) struct arena arena = {0};
        const char *table;
        if (!query_text(START("next_table"), &arena, &table, error))
            return false;
        if (!table)
            return true;
        if (!RUN("overwrite") || !shorten(store, table, error))
            return false;
        if (!store_begin(store, error) || !query_run_result(START("drop", table), error) ||
            !store_commit(store, error))
            return false;
    }
}
