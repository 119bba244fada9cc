#include "schema/query.h"

#include "base/text.h"
#include "schema/internal.h"

#include <ctype.h>
#include <errno.h>

#define SECTION_MARK "-- name: "

static const char *find_section(const char *text, const char *section)
{
    GUARD(free) char *heading = must_format(SECTION_MARK "%s\n", section);
    const char *start = strstr(text, heading);
    if (!start) {
        fprintf(stderr, "epicore: no SQL named %s was embedded in this build\n", section);
        abort();
    }
    return start + strlen(heading);
}

char *sql_named(const struct asset *assets, const char *name)
{
    const char *colon = strchrnul(name, ':');
    GUARD(free) char *path = must_format("%.*s", (int)(colon - name), name);
    const char *start = asset_text(assets, path), *end = NULL;
    if (*colon) {
        start = find_section(start, colon + 1);
        end = strstr(start, "\n" SECTION_MARK);
    }
    end = end ? end : start + strlen(start);
    while (text_starts_with(start, "--") && memchr(start, '\n', (size_t)(end - start)))
        start = strchr(start, '\n') + 1;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return must_format("%.*s", (int)(end - start), start);
}

static struct query prepare(struct store *store, const char *sql)
{
    struct query query = {.store = store};
    query.status = sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &query.statement, NULL);
    return query;
}

/* A statement that is in the middle of its rows cannot serve a second query. */
static struct query reuse(struct store *store, sqlite3_stmt *cached)
{
    if (!sqlite3_stmt_busy(cached))
        return (struct query){.store = store, .statement = cached};
    struct query query = prepare(store, sqlite3_sql(cached));
    query.owned = true;
    return query;
}

struct query query_start_sql(struct store *store, const char *sql)
{
    struct map_entry *entry = map_add(&store->statements, sql, strlen(sql));
    if (entry->value)
        return reuse(store, entry->value);
    struct query query = prepare(store, sql);
    entry->value = query.statement;
    return query;
}

struct query query_named(struct store *store, const struct asset *assets, const char *name)
{
    /* Two layers may each have a file of one name. */
    struct {
        const struct asset *assets;
        char name[120];
    } key;
    size_t length = strnlen(name, sizeof key.name);
    key.assets = assets;
    memcpy(key.name, name, length);
    struct map_entry *entry = map_add(&store->statements, &key, sizeof key.assets + length);
    if (entry->value)
        return reuse(store, entry->value);
    GUARD(free) char *sql = sql_named(assets, name);
    struct query query = prepare(store, sql);
    entry->value = query.statement;
    return query;
}

void bind_text(struct query *query, const char *text)
{
    if (query->status == SQLITE_OK)
        query->status = sqlite3_bind_text(query->statement, ++query->bound, text, -1, SQLITE_STATIC);
}

void bind_blob(struct query *query, const void *bytes, size_t size)
{
    if (query->status == SQLITE_OK)
        query->status = sqlite3_bind_blob64(query->statement, ++query->bound, bytes, size, SQLITE_STATIC);
}

void bind_integer(struct query *query, int64_t value)
{
    if (query->status == SQLITE_OK)
        query->status = sqlite3_bind_int64(query->statement, ++query->bound, value);
}

void bind_real(struct query *query, double value)
{
    if (query->status == SQLITE_OK)
        query->status = sqlite3_bind_double(query->statement, ++query->bound, value);
}

void bind_maybe(struct query *query, struct maybe value)
{
    if (value.known)
        bind_integer(query, value.value);
    else
        bind_text(query, NULL);
}

bool query_next(struct query *query)
{
    if (query->status == SQLITE_OK || query->status == SQLITE_ROW)
        query->status = sqlite3_step(query->statement);
    return query->status == SQLITE_ROW;
}

void query_end(struct query *query)
{
    if (query->owned) {
        sqlite3_finalize(query->statement);
    } else if (query->statement) {
        sqlite3_reset(query->statement);
        sqlite3_clear_bindings(query->statement);
    }
    query->statement = NULL;
}

bool query_finish(struct query *query, struct error *error)
{
    if (query->status == SQLITE_OK)
        query_next(query);
    bool done = query->status == SQLITE_ROW || query->status == SQLITE_DONE;
    if (!done)
        store_failure(query->store, error);
    query_end(query);
    return done;
}

bool query_run(struct query query, struct error *error)
{
    return query_finish(&query, error);
}

bool query_change(struct query query, bool *changed, struct error *error)
{
    sqlite3 *connection = store_connection(query.store);
    if (!query_finish(&query, error))
        return false;
    *changed |= sqlite3_changes(connection) > 0;
    return true;
}

bool query_number(struct query query, int64_t *number, struct error *error)
{
    *number = query_next(&query) ? column_integer(&query, 0) : 0;
    return query_finish(&query, error);
}

bool query_numbers(struct query query, number_list *numbers, struct error *error)
{
    while (query_next(&query))
        *vector_add(numbers) = column_integer(&query, 0);
    return query_finish(&query, error);
}

bool query_text(struct query query, struct arena *arena, const char **text, struct error *error)
{
    *text = query_next(&query) ? arena_copy(arena, column_text(&query, 0)) : NULL;
    return query_finish(&query, error);
}

bool query_insert(struct query query, int64_t *number, struct error *error)
{
    if (!query_finish(&query, error))
        return false;
    *number = sqlite3_last_insert_rowid(query.store->db);
    return true;
}

bool query_run_result(struct query query, struct error *error)
{
    GUARD(free) char *sql = query_next(&query) ? must_copy(column_text(&query, 0)) : NULL;
    if (!query_finish(&query, error))
        return false;
    return sqlite3_exec(query.store->db, sql, NULL, NULL, NULL) == SQLITE_OK ||
           store_failure(query.store, error);
}

bool store_run(struct store *store, const struct asset *assets, const char *name, struct error *error)
{
    GUARD(free) char *sql = sql_named(assets, name);
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || store_failure(store, error);
}

sqlite3 *store_connection(struct store *store)
{
    return store->db;
}

static const char *cure_for(int code)
{
    switch (code & 0xff) {
    case SQLITE_BUSY:
        return "; another process has been writing to it for a minute: try again when it is done";
    case SQLITE_FULL:
        return "; free some space and run the command again";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return "; the file and its folder must be writable";
    case SQLITE_NOTADB:
        return "; name another file with --db";
    case SQLITE_CORRUPT:
        return "; restore it from a backup";
    default:
        return "";
    }
}

/* SQLite keeps errno in several places, by the call that failed. */
static int system_cause(sqlite3 *db)
{
    int cause = sqlite3_system_errno(db);
    sqlite3_file *log = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (!cause && log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    if (!cause)
        sqlite3_file_control(db, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause;
}

bool store_failure(struct store *store, struct error *error)
{
    int code = sqlite3_errcode(store->db) & 0xff;
    bool of_system = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    store->write_failed |= of_system || code == SQLITE_FULL || code == SQLITE_READONLY;
    if (code == SQLITE_READONLY && store->why_read_only)
        return failure(error, "%s", store->why_read_only);
    error_set(error, "%s: %s", store->path, sqlite3_errmsg(store->db));
    int cause = of_system ? system_cause(store->db) : 0;
    if (error && cause)
        error_set(error, "%s (%s)", error->message, strerror(cause));
    if (cause == ENOSPC || cause == EDQUOT)
        code = SQLITE_FULL;
    const char *cure = cause == EFBIG ? "; raise the limit on file size (ulimit -f)" : cure_for(code);
    return failure(error, "%s%s", error ? error->message : "", cure);
}
