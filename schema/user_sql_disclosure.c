#include "schema/user_sql_disclosure.h"

#include "base/text.h"
#include "record/json.h"
#include "schema/crashes/crashes.h"
#include "schema/internal.h"

#define SQL(name) "user_sql_disclosure.sql:" name
#define START(name, ...) query_start(store, schema_assets, SQL(name), __VA_ARGS__)

/* Every column that can hold the process's data. */
static const struct secret_column {
    const char *table, *column, *expression;
} SECRETS[] = {
    {"crash_detail", "fault_address", "disclosed_address(fault_address)"},
    {"crash_detail", "target", "disclosed_address(target)"},
    {"crash_detail", "instruction", "disclosed_text(instruction)"},
    {"crash_detail", "message", "disclosed_message(message)"},
    {"crash_detail", "register_values", "NULL"},
    {"crash_detail", "red_zone_values", "NULL"},
    {"frame", "offset", "iif(module IS NULL, disclosed_address(offset), offset)"},
    {"frame", "hash", "NULL"},
    {"part", "body", "disclosed_text(body)"},
    {"thread_group", "lock", "disclosed_address(lock)"},
};

bool column_needs_disclosure(const char *table, const char *column)
{
    for (size_t i = 0; i < COUNT_OF(SECRETS); i++)
        if (text_equal(table, SECRETS[i].table) && text_equal(column, SECRETS[i].column))
            return true;
    return false;
}

static struct user_sql_cell *cell_in(sqlite3_context *call)
{
    return sqlite3_user_data(call);
}

/* A function that sets no result gives NULL. */
static void disclose_address(sqlite3_context *call, int count UNUSED, sqlite3_value **arguments)
{
    if (!address_hidden((uint64_t)sqlite3_value_int64(arguments[0]), cell_in(call)->disclosure))
        sqlite3_result_value(call, arguments[0]);
}

static void disclose_text(sqlite3_context *call, int count UNUSED, sqlite3_value **arguments)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *text = (const char *)sqlite3_value_text(arguments[0]);
    sqlite3_result_text(call, text_disclosed(&arena, text, cell_in(call)->disclosure), -1, SQLITE_TRANSIENT);
}

static void disclose_message(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    if (cell_in(call)->disclosure != DISCLOSE_REDACTED)
        disclose_text(call, count, arguments);
}

/* A member of a crash's JSON. The cell's own connection can no longer read whole records, so another does. */
static void disclose_member(sqlite3_context *call, int count UNUSED, sqlite3_value **arguments)
{
    struct user_sql_cell *cell = cell_in(call);
    cell->records = cell->records ?: store_open(store_path(cell->store), STORE_EXISTING, NULL);
    if (!cell->records) {
        sqlite3_result_error(call, "the database cannot be opened", -1);
        return;
    }
    GUARD(arena_release) struct arena arena = {0};
    GUARD(record_free)
    struct record *record = crash_load(cell->records, sqlite3_value_int64(arguments[0]), NULL);
    if (!record)
        return; /* it has just been deleted */
    GUARD(json_decref) json_t *object = record_to_json(record_disclosed(&arena, record, cell->disclosure));
    const json_t *member = json_object_get(object, (const char *)sqlite3_value_text(arguments[1]));
    sqlite3_result_text(call, json_dumps(member, JSON_COMPACT), -1, free);
}

static bool register_functions(struct user_sql_cell *cell, struct error *error)
{
    static const struct {
        const char *name;
        int arguments;
        void (*call)(sqlite3_context *call, int count, sqlite3_value **arguments);
    } FUNCTIONS[] = {{"disclosed_address", 1, disclose_address},
                     {"disclosed_text", 1, disclose_text},
                     {"disclosed_message", 1, disclose_message},
                     {"disclosed_member", 2, disclose_member}};
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (sqlite3_create_function(cell->store->db, FUNCTIONS[i].name, FUNCTIONS[i].arguments,
                                    SQLITE_UTF8 | SQLITE_DETERMINISTIC, cell, FUNCTIONS[i].call, NULL, NULL))
            return store_failure(cell->store, error);
    return true;
}

static bool hide_table(struct store *store, const char *table, struct error *error)
{
    GUARD(json_decref) json_t *expressions = json_object();
    for (size_t i = 0; i < COUNT_OF(SECRETS); i++)
        if (text_equal(table, SECRETS[i].table))
            json_object_set_new(expressions, SECRETS[i].column, json_string(SECRETS[i].expression));
    GUARD(free) char *text = json_dumps(expressions, JSON_COMPACT);
    return query_run_result(START("table", table, text), error);
}

bool disclosure_views_make(struct user_sql_cell *cell, struct error *error)
{
    struct store *store = cell->store;
    if (!register_functions(cell, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(SECRETS); i++) {
        bool is_first = !i || strcmp(SECRETS[i].table, SECRETS[i - 1].table);
        if (is_first && !hide_table(store, SECRETS[i].table, error))
            return false;
    }
    if (!store_run(store, schema_assets, SQL("words"), error))
        return false;
    return query_run_result(START("views"), error);
}
