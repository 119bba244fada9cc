#include "rules/engine/matcher.h"

#include "base/buffer.h"
#include "base/map.h"
#include "base/text.h"
#include "rules/engine/columns.h"
#include "schema/query.h"

/* Conditions are checked against an empty table of the record's columns. */
#define RECORD_TABLE "record"
#define MOST_REMEMBERED_BYTES (4 * MIB)
enum { STEPS_PER_CHECK = 1000, MOST_CHECKS = 1000 };

DEFINE_GUARD(sqlite3_stmt *, sqlite3_finalize)

struct matcher {
    sqlite3 *db;
    sqlite3_stmt *statement;
    const rule_list *rules;
    column_list columns;
    bool *used; /* for each column */
    bool in_label;
    const char *refusal; /* why the authorizer said no */
    int checks;
    struct buffer values;  /* of the used columns, for the record at hand */
    struct map remembered; /* such values, to the flags that they gave; those lie in its arena */
};

static int refuse(struct matcher *matcher, const char *reason)
{
    matcher->refusal = reason;
    return SQLITE_DENY;
}

static int authorize_read(struct matcher *matcher, const char *table, const char *column)
{
    if (text_equal(table, "json_each") || text_equal(table, "json_tree") || !*column)
        return SQLITE_OK;
    if (!text_equal(table, RECORD_TABLE))
        return refuse(matcher, "a condition sees only the record");
    if (matcher->in_label && text_equal(column, "label"))
        return refuse(matcher, "only a tag's condition can test the label");
    for (size_t i = 0; i < matcher->columns.count; i++)
        matcher->used[i] |= text_equal(matcher->columns.items[i].name, column);
    return SQLITE_OK;
}

static int authorize(void *context, int action, const char *first, const char *second,
                     UNUSED const char *database, UNUSED const char *view)
{
    static const char *const FICKLE[] = {
        "random",       "randomblob",        "load_extension", "current_date",
        "current_time", "current_timestamp", "fts3_tokenizer", NULL};
    switch (action) {
    case SQLITE_SELECT:
        return SQLITE_OK;
    case SQLITE_READ:
        return authorize_read(context, first, second);
    case SQLITE_FUNCTION:
        return text_among(second, FICKLE) ? refuse(context, "a condition must depend on the record alone")
                                          : SQLITE_OK;
    case SQLITE_RECURSIVE:
        return refuse(context, "a condition cannot be recursive");
    default:
        return refuse(context, "a condition sees only the record");
    }
}

static int over_budget(void *context)
{
    return ++((struct matcher *)context)->checks > MOST_CHECKS;
}

static bool open_sandbox(struct matcher *matcher, struct error *error)
{
    GUARD(buffer_release) struct buffer sql = {.limit = MIB};
    buffer_append_text(&sql, "CREATE TABLE " RECORD_TABLE " (label");
    FOR_EACH (column, &matcher->columns)
        buffer_printf(&sql, ", \"%s\"", column->name);
    /* A table-valued function's first use declares its table, which the authorizer would refuse. */
    buffer_append_text(&sql, "); SELECT 1 FROM json_each('[]'), json_tree('[]')");
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    configure_sqlite();
    if (sqlite3_open_v2(":memory:", &matcher->db, flags, NULL) != SQLITE_OK ||
        sqlite3_exec(matcher->db, buffer_text(&sql), NULL, NULL, NULL) != SQLITE_OK)
        return failure(error, "cannot compile the rules: %s", sqlite3_errmsg(matcher->db));
    /* Otherwise a misspelt "column" would be a string, and silently never match. */
    sqlite3_db_config(matcher->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_limit(matcher->db, SQLITE_LIMIT_LENGTH, LONGEST_COLUMN);
    sqlite3_progress_handler(matcher->db, STEPS_PER_CHECK, over_budget, matcher);
    return true;
}

static bool blame(const struct parsed_rule *rule, const char *reason, struct error *error)
{
    return failure(error, "%s:%zu: when: %s", rule->shown, rule->when_line, reason);
}

/* Text that compiles both bare and in parentheses is one whole expression: nothing else is valid in both. */
static bool check_condition(struct matcher *matcher, const struct parsed_rule *rule, struct error *error)
{
    matcher->in_label = !rule->rule.is_tag;
    for (int wrapped = 0; wrapped <= 1; wrapped++) {
        GUARD(free)
        char *sql = must_format("SELECT 1 FROM " RECORD_TABLE " WHERE %s%s\n%s", wrapped ? "(" : "",
                                rule->rule.when, wrapped ? ")" : "");
        GUARD(sqlite3_finalize) sqlite3_stmt *statement = NULL;
        if (sqlite3_prepare_v2(matcher->db, sql, -1, &statement, NULL) != SQLITE_OK)
            return blame(rule,
                         matcher->refusal ? matcher->refusal
                         : wrapped        ? "must be one SQL expression"
                                          : sqlite3_errmsg(matcher->db),
                         error);
        if (sqlite3_bind_parameter_count(statement))
            return blame(rule, "a condition cannot have parameters", error);
    }
    return true;
}

static void append_columns(const struct matcher *matcher, struct buffer *sql)
{
    buffer_append_text(sql, "(SELECT 1");
    for (size_t i = 0; i < matcher->columns.count; i++)
        if (matcher->used[i])
            buffer_printf(sql, ", ?%zu AS \"%s\"", i + 1, matcher->columns.items[i].name);
    buffer_append_text(sql, ") AS " RECORD_TABLE);
}

/* One row: the label's name, then whether each tag holds. `only` leaves out the other rules, if given. */
static int compile(const struct matcher *matcher, const struct parsed_rule *only, sqlite3_stmt **statement)
{
    GUARD(buffer_release) struct buffer sql = {.limit = GIB};
    buffer_append_text(&sql, "SELECT label");
    FOR_EACH (each, matcher->rules)
        if (each->rule.is_tag && (!only || only == each))
            buffer_printf(&sql, ", CASE WHEN (%s\n) THEN 1 END", each->rule.when);
    buffer_append_text(&sql, " FROM (SELECT CASE WHEN 0 THEN 0");
    FOR_EACH (each, matcher->rules)
        if (!each->rule.is_tag && (!only || only == each || only->rule.is_tag))
            buffer_printf(&sql, " WHEN (%s\n) THEN '%s'", each->rule.when, each->rule.name);
    buffer_append_text(&sql, " ELSE 'other' END AS label, * FROM ");
    append_columns(matcher, &sql);
    /* The offset keeps SQLite from working the label out again wherever a tag mentions it. */
    buffer_append_text(&sql, " LIMIT 1 OFFSET 0) AS " RECORD_TABLE);
    return sqlite3_prepare_v2(matcher->db, buffer_text(&sql), -1, statement, NULL);
}

static void read_values(struct matcher *matcher, const struct record *record)
{
    buffer_truncate(&matcher->values, 0);
    for (size_t i = 0; i < matcher->columns.count; i++)
        if (matcher->used[i])
            column_write(&matcher->columns.items[i], record, &matcher->values);
}

static bool step(struct matcher *matcher, sqlite3_stmt *statement)
{
    struct cursor values = cursor_over(matcher->values.data, matcher->values.size);
    for (size_t i = 0; i < matcher->columns.count; i++)
        if (matcher->used[i])
            column_bind(&values, statement, (int)i + 1);
    matcher->checks = 0;
    return sqlite3_step(statement) == SQLITE_ROW;
}

/* The whole statement failed: tries each rule alone. Labels come before tags in the list. */
static void find_culprit(struct matcher *matcher, struct error *error)
{
    error_set(error, "the rules cannot be run together: %s", sqlite3_errmsg(matcher->db));
    FOR_EACH (rule, matcher->rules) {
        GUARD(sqlite3_finalize) sqlite3_stmt *statement = NULL;
        if (compile(matcher, rule, &statement) != SQLITE_OK || !step(matcher, statement)) {
            bool slow = sqlite3_errcode(matcher->db) == SQLITE_INTERRUPT;
            blame(rule, slow ? "takes more than the limit of a million steps" : sqlite3_errmsg(matcher->db),
                  error);
            return;
        }
    }
}

struct matcher *matcher_new(const rule_list *rules, struct error *error)
{
    GUARD(matcher_free) struct matcher *matcher = NEW(struct matcher);
    matcher->rules = rules;
    matcher->values.limit = GIB;
    columns_list(&matcher->columns);
    matcher->used = must_allocate(matcher->columns.count, sizeof *matcher->used);
    if (!open_sandbox(matcher, error))
        return NULL;
    sqlite3_set_authorizer(matcher->db, authorize, matcher);
    FOR_EACH (rule, rules)
        if (!check_condition(matcher, rule, error))
            return NULL;
    sqlite3_set_authorizer(matcher->db, NULL, NULL);
    /* With the table gone, a condition that selects from it by name does not compile. */
    sqlite3_exec(matcher->db, "DROP TABLE " RECORD_TABLE, NULL, NULL, NULL);
    if (compile(matcher, NULL, &matcher->statement) == SQLITE_OK)
        return TAKE(matcher);
    read_values(matcher, &(struct record){0});
    find_culprit(matcher, error);
    return NULL;
}

void matcher_free(struct matcher *matcher)
{
    if (!matcher)
        return;
    sqlite3_finalize(matcher->statement);
    sqlite3_close(matcher->db);
    vector_release(&matcher->columns);
    buffer_release(&matcher->values);
    map_release(&matcher->remembered);
    free(matcher->used);
    free(matcher);
}

bool matcher_reads(const struct matcher *matcher, const char *column)
{
    for (size_t i = 0; i < matcher->columns.count; i++)
        if (text_equal(matcher->columns.items[i].name, column))
            return matcher->used[i];
    return false;
}

static bool evaluate(struct matcher *matcher, bool *matched, struct error *error)
{
    sqlite3_stmt *statement = matcher->statement;
    bool done = step(matcher, statement);
    const char *label = done ? (const char *)sqlite3_column_text(statement, 0) : NULL;
    for (size_t i = 0, column = 1; done && i < matcher->rules->count; i++) {
        const struct rule *rule = &matcher->rules->items[i].rule;
        matched[i] =
            rule->is_tag ? sqlite3_column_int(statement, (int)column++) : text_equal(rule->name, label);
    }
    sqlite3_reset(statement);
    if (!done)
        find_culprit(matcher, error);
    return done;
}

/* Conditions depend on the record alone, and most crashes repeat an earlier one in all that they test. */
const bool *matcher_run(struct matcher *matcher, const struct record *record, struct error *error)
{
    struct map *remembered = &matcher->remembered;
    if (remembered->keys.bytes > MOST_REMEMBERED_BYTES)
        map_release(remembered);
    read_values(matcher, record);
    struct map_entry *entry = map_add(remembered, matcher->values.data, matcher->values.size);
    if (!entry->value) {
        bool *matched = arena_allocate(&remembered->keys, matcher->rules->count, sizeof *matched);
        entry->value = evaluate(matcher, matched, error) ? matched : NULL;
    }
    return entry->value;
}
