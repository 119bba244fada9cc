#include "schema/crashes/sweep.h"

#include "base/buffer.h"
#include "base/time.h"
#include "schema/crashes/intern.h"
#include "schema/search/index.h"

#include <inttypes.h>

#define START(name, ...) query_start(store, schema_assets, "crashes/sweep.sql:" name, __VA_ARGS__)

/* For more crashes, looking for each one's texts would take longer than a sweep. */
enum { MOST_FORESEEN = 20 };

/* A stack is a part too, and a release a name. */
enum row_kind { ROW_PART, ROW_FRAME, ROW_NAME, ROW_STACK, ROW_RELEASE, ROW_KINDS };

static const struct text_reference {
    const char *table, *column;
    enum row_kind kind;
} REFERENCES[] = {
    {"crash", "host", ROW_NAME},
    {"crash", "cpu_model", ROW_NAME},
    {"crash", "program", ROW_NAME},
    {"crash", "library", ROW_NAME},
    {"crash", "label", ROW_NAME},
    {"crash", "symbol", ROW_NAME},
    {"crash", "release", ROW_RELEASE},
    {"crash", "stack", ROW_STACK},
    {"crash", "tags", ROW_PART},
    {"crash", "labels", ROW_PART},
    {"crash", "modules", ROW_PART},
    {"crash", "features", ROW_PART},
    {"crash_detail", "problems", ROW_PART},
    {"crash_detail", "register_names", ROW_PART},
    {"crash_detail", "red_zone", ROW_PART},
};

static bool may_leave_texts(struct store *store, int64_t crash, const char *all, int64_t *may,
                            struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    if (!query_number(START("may_leave_texts", crash), may, error))
        return false;
    for (size_t i = 0; !*may && i < COUNT_OF(REFERENCES); i++) {
        const char *sql;
        int64_t is_shared;
        if (!query_text(START("is_shared", REFERENCES[i].table, REFERENCES[i].column), &arena, &sql, error))
            return false;
        struct query query = query_start_sql(store, sql);
        bind_integer(&query, crash);
        bind_text(&query, all);
        if (!query_number(query, &is_shared, error))
            return false;
        *may = !is_shared;
    }
    return true;
}

bool sweep_foresee(struct store *store, const number_list *crashes, struct error *error)
{
    GUARD(buffer_release) struct buffer all = {.limit = MIB};
    int64_t is_due = crashes->count > MOST_FORESEEN;
    for (size_t i = 0; !is_due && i < crashes->count; i++)
        buffer_printf(&all, "%c%" PRId64, i ? ',' : '[', crashes->items[i]);
    buffer_append_text(&all, "]");
    for (size_t i = 0; !is_due && i < crashes->count; i++)
        if (!may_leave_texts(store, crashes->items[i], buffer_text(&all), &is_due, error))
            return false;
    return !is_due || (store_begin(store, error) && query_run(START("make_due"), error));
}

bool sweep_is_due(struct store *store, bool *is_due, struct error *error)
{
    int64_t answer;
    if (!query_number(START("is_due"), &answer, error))
        return false;
    *is_due = answer;
    return true;
}

struct sweeper {
    struct store *store;
    struct error *error;
    VECTOR(bool) used[ROW_KINDS]; /* by number */
    int64_t last, edit;           /* the crashes and the edits that have been read */
    bool has_told;                /* this transaction has told readers */
};

static void sweeper_release_guard(struct sweeper *sweeper)
{
    for (int kind = 0; kind < ROW_KINDS; kind++)
        vector_release(&sweeper->used[kind]);
}

static bool *use_of(struct sweeper *sweeper, enum row_kind kind, int64_t number)
{
    while (sweeper->used[kind].count <= (size_t)number)
        vector_add(&sweeper->used[kind]);
    return &sweeper->used[kind].items[number];
}

static bool mark(struct sweeper *sweeper, enum row_kind kind, int64_t number)
{
    struct store *store = sweeper->store;
    bool *is_used = use_of(sweeper, kind, number);
    bool is_new_stack = kind == ROW_STACK && !*is_used;
    *is_used = true;
    if (!is_new_stack)
        return true;
    *use_of(sweeper, ROW_PART, number) = true;
    struct query query = START("of_stack", number);
    while (query_next(&query))
        for (int column = 0; column < sqlite3_column_count(query.statement); column++)
            *use_of(sweeper, column ? ROW_NAME : ROW_FRAME, column_integer(&query, column)) = true;
    return query_finish(&query, sweeper->error);
}

/* Marks the first column's rows. */
static bool mark_all(struct sweeper *sweeper, enum row_kind kind, struct query query)
{
    bool marked = true;
    while (marked && query_next(&query))
        marked = mark(sweeper, kind, column_integer(&query, 0));
    return query_finish(&query, marked ? sweeper->error : NULL) && marked;
}

static bool mark_crashes(struct sweeper *sweeper, int64_t first, int64_t last)
{
    struct store *store = sweeper->store;
    GUARD(query_end) struct query query = START("of_crashes", first, last);
    while (query_next(&query))
        for (size_t i = 0; i < COUNT_OF(REFERENCES); i++)
            if (!mark(sweeper, REFERENCES[i].kind, column_integer(&query, (int)i)))
                return false;
    return query_finish(&query, sweeper->error) &&
           mark_all(sweeper, ROW_STACK, START("of_threads", first, last));
}

/* Marks what the crashes use that have been stored or edited since the last call. */
static bool catch_up(struct sweeper *sweeper)
{
    struct store *store = sweeper->store;
    GUARD(vector_release) number_list edited = {0};
    struct query query = START("progress");
    query_next(&query);
    int64_t last = column_integer(&query, 0), edit = column_integer(&query, 2);
    if (column_integer(&query, 1) > sweeper->edit + 1)
        sweeper->last = 0;
    if (!query_finish(&query, sweeper->error) ||
        (sweeper->last && !query_numbers(START("edited", sweeper->edit), &edited, sweeper->error)))
        return false;
    FOR_EACH (crash, &edited)
        if (!mark_crashes(sweeper, *crash, *crash))
            return false;
    int64_t first = sweeper->last + 1;
    sweeper->last = last;
    sweeper->edit = edit;
    return mark_crashes(sweeper, first, last);
}

static bool take_turn(struct sweeper *sweeper, enum row_kind kind)
{
    struct store *store = sweeper->store;
    if (!store_commit_after(store, SECOND / 2, sweeper->error))
        return false;
    if (store_in_transaction(store))
        return true;
    sweeper->has_told = false;
    if (!store_begin(store, sweeper->error) || !catch_up(sweeper))
        return false;
    return kind != ROW_NAME || mark_all(sweeper, ROW_NAME, START("other_names"));
}

static bool remove_if_unused(struct sweeper *sweeper, enum row_kind kind, const char *sql, int64_t number)
{
    struct store *store = sweeper->store;
    bool removed = false;
    if (*use_of(sweeper, kind, number))
        return true;
    if (!take_turn(sweeper, kind))
        return false;
    if (*use_of(sweeper, kind, number))
        return true;
    if (!query_change(query_start(store, schema_assets, sql, number), &removed, sweeper->error))
        return false;
    if (!removed || sweeper->has_told)
        return true;
    sweeper->has_told = true;
    return query_run(START("tell_readers"), sweeper->error) && store_mark_changed(store, sweeper->error);
}

static bool sweep_table(struct sweeper *sweeper, enum row_kind kind, const char *last_sql, const char *sql)
{
    int64_t last;
    if (!query_number(query_start(sweeper->store, schema_assets, last_sql), &last, sweeper->error))
        return false;
    for (int64_t number = 1; number <= last; number++)
        if (!remove_if_unused(sweeper, kind, sql, number))
            return false;
    return store_commit(sweeper->store, sweeper->error);
}

static bool sweep_releases(struct sweeper *sweeper)
{
    struct store *store = sweeper->store;
    GUARD(vector_release) number_list releases = {0};
    if (!query_numbers(START("releases"), &releases, sweeper->error))
        return false;
    FOR_EACH (release, &releases)
        if (!remove_if_unused(sweeper, ROW_RELEASE, "crashes/sweep.sql:remove_release", *release))
            return false;
    return store_commit(store, sweeper->error);
}

/* A table is swept before those that it refers to, so no row that a new crash could find lacks another. */
bool sweep_texts(struct store *store, int64_t *edit, struct error *error)
{
    GUARD(sweeper_release) struct sweeper sweeper = {store, error};
    forget_numbers(store);
    if (!store_begin_read(store, error) || !catch_up(&sweeper) || !store_commit(store, error))
        return false;
    *edit = sweeper.edit;
    if (!sweep_table(&sweeper, ROW_PART, "crashes/sweep.sql:last_part", "crashes/sweep.sql:remove_part") ||
        !sweep_table(&sweeper, ROW_FRAME, "crashes/sweep.sql:last_frame", "crashes/sweep.sql:remove_frame") ||
        !sweep_releases(&sweeper) ||
        !sweep_table(&sweeper, ROW_NAME, "crashes/sweep.sql:last_name", "crashes/sweep.sql:remove_name"))
        return false;
    return search_index_sweep(store, error);
}

bool sweep_finish(struct store *store, int64_t edit, struct error *error)
{
    return store_begin(store, error) && query_run(START("finish", edit), error) && store_commit(store, error);
}
