/* Migration N is the folder migrations/00N/, whose files run in name order. */
#include "base/text.h"
#include "schema/crashes/columns.h"
#include "schema/internal.h"

#include <sys/stat.h>
#include <unistd.h>

#define MIGRATIONS "migrations/"
enum { APPLICATION_ID = 0x45504943 /* "EPIC" */ };

static long migration_of(const struct asset *asset)
{
    return text_starts_with(asset->path, MIGRATIONS) ? strtol(asset->path + strlen(MIGRATIONS), NULL, 10) : 0;
}

static long newest_migration(void)
{
    long newest = 0;
    for (const struct asset *asset = schema_assets; asset->path; asset++)
        newest = MAX(newest, migration_of(asset));
    return newest;
}

static bool execute(struct store *store, const char *sql, struct error *error)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || store_failure(store, error);
}

/* An empty file has version 0. */
static bool read_version(struct store *store, long *version, struct error *error)
{
    struct query query = query_start(store, schema_assets, "store.sql:identify");
    bool ours = false, empty = false;
    if (query_next(&query)) {
        *version = column_integer(&query, 1);
        ours = column_integer(&query, 0) == APPLICATION_ID;
        empty = !column_integer(&query, 0) && !*version && !column_integer(&query, 2);
    }
    if (!query_finish(&query, error))
        return false;
    if (!ours && !empty)
        return failure(error, "%s is another program's database; name another file with --db", store->path);
    return *version <= newest_migration() ||
           failure(error, "%s was written by a newer epicore (schema %ld; this one reads up to %ld): upgrade",
                   store->path, *version, newest_migration());
}

/* Changing the journal does not wait for the lock, which another new process may hold. */
static bool use_write_ahead_log(struct store *store, struct error *error)
{
    for (int tries = 0; !execute(store, "PRAGMA journal_mode = WAL", error); tries++) {
        if (sqlite3_errcode(store->db) != SQLITE_BUSY || tries == 1000)
            return false;
        usleep(10000);
    }
    return true;
}

/* Format 1 was made with the umask's mode. The group keeps its access, which somebody may have arranged. */
static void close_to_others(const struct store *store)
{
    for (const char *const *suffix = (const char *const[]){"", "-wal", "-shm", NULL}; *suffix; suffix++) {
        GUARD(free) char *path = must_format("%s%s", sqlite3_db_filename(store->db, "main"), *suffix);
        struct stat status;
        if (*path == '/' && !stat(path, &status) && status.st_mode & S_IRWXO &&
            chmod(path, status.st_mode & 0770))
            fprintf(stderr,
                    "epicore: every user can read %s, which holds process memory; run 'chmod o=' on it\n",
                    path);
    }
}

static bool upgrade(struct store *store, struct error *error)
{
    long version = 0;
    if (store->why_read_only)
        return failure(error, "%s; it must be written once, to bring it up to this version",
                       store->why_read_only);
    /* Another process may have done it while this one waited for the lock. */
    if (!use_write_ahead_log(store, error) || !store_begin(store, error) ||
        !read_version(store, &version, error))
        return false;
    if (version < 2)
        close_to_others(store);
    for (const struct asset *asset = schema_assets; asset->path; asset++)
        if (migration_of(asset) > version && !execute(store, asset->text, error))
            return failure_within(error, "%s", asset->path);
    GUARD(free)
    char *stamp = must_format("PRAGMA application_id = %d; PRAGMA user_version = %ld", APPLICATION_ID,
                              newest_migration());
    return execute(store, stamp, error);
}

static bool refresh_crashes_view(struct store *store, struct error *error)
{
    GUARD(free) char *wanted = crashes_view_sql();
    struct query query = query_start(store, schema_assets, "crashes/view.sql:stored");
    bool fresh = query_next(&query) && text_equal(column_text(&query, 0), wanted);
    if (!query_finish(&query, error))
        return false;
    return fresh || sqlite3_db_readonly(store->db, "main") ||
           (store_begin(store, error) && execute(store, "DROP VIEW IF EXISTS crashes", error) &&
            execute(store, wanted, error));
}

bool store_migrate(struct store *store, struct error *error)
{
    long version = 0;
    return read_version(store, &version, error) && (version == newest_migration() || upgrade(store, error)) &&
           refresh_crashes_view(store, error) && store_commit(store, error);
}
