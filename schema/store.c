#include "schema/store.h"

#include "base/stop.h"
#include "base/time.h"
#include "schema/checkpoint.h"
#include "schema/crashes/releases.h"
#include "schema/history/tables.h"
#include "schema/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long a batch keeps the lock while another writer waits, and how often it then looks for one. */
#define SHORTEST_TURN (SECOND / 10)
#define BETWEEN_LOOKS (SECOND / 100)
#define MOST_KEY_BYTES (256 * MIB)
#define READER_CACHE_BYTES MIB
#define USUAL_CACHE_BYTES (64 * MIB)
#define SHARED_BULK_AGE (2 * SECOND)
#define SHORTEST_BULK_AGE (8 * SECOND)
enum { WORK_PER_COMMIT = 20, FILE_TO_INDEXES = 8 };
enum { RETRY_MICROSECONDS = 2000, MOST_RETRIES = 30000 };

int store_wait_for_lock(void *unused, int retries)
{
    (void)unused;
    usleep(RETRY_MICROSECONDS);
    return retries < MOST_RETRIES;
}

/* It holds stacks from cores, which the kernel writes for their owner alone. SQLite gives its other files the
 * same mode as this one. */
static bool create_privately(const char *path, struct error *error)
{
    GUARD(close) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 || failure_errno(error, "cannot make %s", path);
}

static bool check_path(const char *path, enum store_mode mode, struct error *error)
{
    struct stat status;
    if (!stat(path, &status))
        return S_ISREG(status.st_mode) || failure(error, "%s is not a file; name another with --db", path);
    if (errno != ENOENT)
        return failure_errno(error, "%s", path);
    if (mode == STORE_CREATE)
        return create_privately(path, error);
    return failure(error, "%s: no such database; make one with 'epicore ingest', or name another with --db",
                   path);
}

/* Without a log, the file is all there is. With one, its index is read but neither made nor changed. */
static const char *read_only_options(const char *path)
{
    GUARD(free) char *log = must_format("%s-wal", path);
    GUARD(free) char *index = must_format("%s-shm", path);
    struct stat status;
    bool has_log = !stat(log, &status) && (status.st_size || !access(index, F_OK));
    return has_log ? "?mode=ro&readonly_shm=1" : "?mode=ro&immutable=1";
}

/* The prefix keeps a name such as ":memory:" a plain file's name. */
static char *uri_of(const char *path, bool read_only)
{
    struct buffer uri = {.limit = MIB};
    buffer_append_text(&uri, *path == '/' ? "file://" : "file:./");
    for (const char *at = path; *at; at++)
        buffer_printf(&uri, strchr("%?#", *at) ? "%%%02x" : "%c", *at);
    buffer_append_text(&uri, read_only ? read_only_options(path) : "");
    return uri.data;
}

bool store_set(struct store *store, const char *pragma, int64_t value, struct error *error)
{
    GUARD(free) char *sql = must_format("PRAGMA %s = %" PRId64, pragma, value);
    return !sqlite3_exec(store->db, sql, NULL, NULL, NULL) || store_failure(store, error);
}

static bool size_cache(struct store *store, int64_t bytes, struct error *error)
{
    return store_set(store, "cache_size", -bytes / (int64_t)KIB, error);
}

static bool run(struct store *store, const char *name, struct error *error)
{
    return query_run(query_start(store, schema_assets, name), error);
}

/* Counting memory takes a lock around each malloc. A statement of many rows keeps the pages that it changes,
 * in case it fails, and would write those to a temporary file. */
void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, -1);
}

static bool connect_to(struct store *store, const char *path, struct error *error)
{
    GUARD(free) char *name = path ? uri_of(path, store->why_read_only) : NULL;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    configure_sqlite();
    if (sqlite3_open_v2(name ? name : ":memory:", &store->db, flags, NULL) != SQLITE_OK)
        return store_failure(store, error);
    sqlite3_busy_handler(store->db, store_wait_for_lock, NULL);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    /* Otherwise a misspelt "column" would be taken for a string. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    log_watch(store);
    return history_tables_register(store, error) && releases_register(store, error) &&
           run(store, "store.sql:configure", error) && size_cache(store, USUAL_CACHE_BYTES, error);
}

static struct store *store_new(const char *path, const char *why_read_only)
{
    struct store *store = NEW(struct store);
    store->path = must_copy(path ? path : "memory");
    store->why_read_only = must_copy(why_read_only);
    store->turns.fd = -1;
    store->key.limit = MOST_KEY_BYTES;
    return store;
}

static struct store *open_read_only(const char *path, const char *why, struct error *error)
{
    GUARD(store_close) struct store *store = store_new(path, why);
    return connect_to(store, path, error) && store_migrate(store, error) ? TAKE(store) : NULL;
}

struct store *store_open(const char *path, enum store_mode mode, struct error *error)
{
    struct error cause;
    if (path && !check_path(path, mode, error))
        return NULL;
    /* SQLite would make a log that belongs to this user, and so lock out the file's owner. */
    if (path && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS)) {
        error_set_errno(&cause, "cannot %s %s", access(path, R_OK) ? "read" : "write", path);
        if (mode == STORE_EXISTING && !access(path, R_OK))
            return open_read_only(path, cause.message, error);
        error_set(error, "%s", cause.message);
        return NULL;
    }
    GUARD(store_close) struct store *store = store_new(path, NULL);
    if (connect_to(store, path, &cause) && store_migrate(store, &cause))
        return TAKE(store);
    /* Even a reader makes the log's index, which a full disk or a closed folder prevents. */
    bool may_read = path && mode == STORE_EXISTING && store->write_failed;
    store_close(TAKE(store));
    if (may_read)
        return open_read_only(path, cause.message, error);
    error_set(error, "%s", cause.message);
    return NULL;
}

struct store *store_open_reader(const char *path, struct error *error)
{
    GUARD(store_close) struct store *store = store_open(path, STORE_EXISTING, error);
    return store && size_cache(store, READER_CACHE_BYTES, error) ? TAKE(store) : NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (struct map_entry *entry = NULL; (entry = map_next(&store->statements, entry));)
        sqlite3_finalize(entry->value);
    sqlite3_close_v2(store->db);
    turns_close(&store->turns);
    map_release(&store->statements);
    map_release(&store->numbers);
    store_forget_parts(store);
    buffer_release(&store->key);
    free(store->detail_write);
    free(store->detail_read);
    free(store->why_read_only);
    free(store->path);
    free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
}

bool store_write_failed(struct store *store)
{
    bool failed = store->write_failed;
    store->write_failed = false;
    return failed;
}

static void forget(struct store *store)
{
    map_release(&store->numbers);
    store_forget_parts(store);
    store->epoch++;
}

bool store_in_transaction(const struct store *store)
{
    return !sqlite3_get_autocommit(store->db);
}

bool store_begin(struct store *store, struct error *error)
{
    if (store_in_transaction(store))
        return true;
    if (store->why_read_only)
        return failure(error, "%s", store->why_read_only);
    if (store->began) /* SQLite rolled the last one back by itself, as it does on a full disk */
        forget(store);
    turns_wait(&store->turns, store->db);
    bool has_lock = run(store, "store.sql:begin", error);
    turns_leave(&store->turns);
    if (!has_lock)
        return false;
    store->began = time_monotonic();
    store->marked = false;

    int64_t version;
    if (!log_limit_cut(store, error) ||
        !query_number(query_start(store, schema_assets, "store.sql:data_version"), &version, error))
        return false;
    if (version != store->data_version)
        forget(store);
    store->is_shared |= store->data_version && version != store->data_version;
    store->data_version = version;
    return true;
}

bool store_begin_read(struct store *store, struct error *error)
{
    int64_t changes; /* the view is fixed by the first read */
    return store_in_transaction(store) ||
           (run(store, "store.sql:begin_read", error) && store_changes(store, &changes, error));
}

bool store_commit(struct store *store, struct error *error)
{
    if (!store_in_transaction(store))
        return true;
    if (!run(store, "store.sql:commit", error)) {
        store_rollback(store);
        return false;
    }
    store->began = 0;
    return true;
}

void store_rollback(struct store *store)
{
    if (store_in_transaction(store))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    if (store->began)
        forget(store);
    store->began = 0;
}

bool store_turn_is_over(struct store *store)
{
    int64_t now = time_monotonic();
    if (!store->began || now - store->began < SHORTEST_TURN || now - store->looked < BETWEEN_LOOKS)
        return false;
    if (turns_wanted(&store->turns))
        return true;
    store->looked = now;
    return false;
}

bool store_commit_after(struct store *store, int64_t age, struct error *error)
{
    int64_t held = time_monotonic() - store->began;
    if (!store->began || (held < age && !store_turn_is_over(store)))
        return true;
    if (!store_commit(store, error))
        return false;
    log_restart_if_long(store);
    /* Other programs do not join the queue, and get the lock only if they look while this one rests. */
    store->held += held;
    if (store->held >= SECOND) {
        usleep(2 * RETRY_MICROSECONDS);
        store->held = 0;
    }
    return true;
}

bool store_take_turn(struct store *store, struct error *error)
{
    return store_commit_after(store, SECOND / 2, error) && store_begin(store, error);
}

struct store *store_try_job(struct store *store)
{
    if (!store->jobs && !turns_try_job(&store->turns, store->db))
        return NULL;
    store->jobs++;
    return store;
}

struct store *store_begin_job(struct store *store, struct error *error)
{
    while (!store_try_job(store)) {
        if (!stop_or_sleep(BETWEEN_LOOKS)) {
            error_set(error, "%s: stopped while waiting for another command to end", store->path);
            return NULL;
        }
    }
    return store;
}

void store_end_job(struct store *store)
{
    if (store && !--store->jobs)
        turns_end_job(&store->turns);
}

static bool grow_cache(struct store *store, struct error *error)
{
    int64_t bytes;
    return query_number(query_start(store, schema_assets, "store.sql:bytes"), &bytes, error) &&
           size_cache(store, MAX(store->least_cache, bytes / FILE_TO_INDEXES), error);
}

bool store_expect_bulk(struct store *store, size_t least_cache, struct error *error)
{
    store->bulk_age = SHARED_BULK_AGE;
    store->least_cache = (int64_t)MAX(least_cache, USUAL_CACHE_BYTES);
    store->is_shared = false;
    return grow_cache(store, error);
}

bool store_end_bulk(struct store *store, struct error *error)
{
    store->bulk_age = 0;
    return size_cache(store, USUAL_CACHE_BYTES, error);
}

/* A commit writes each index page that was touched, which in a large file is most of them. Transactions
 * therefore grow with the time that it takes, so that its share of the work does not. But another writer
 * would have to wait for that commit, so they stay short once one has been seen. */
bool store_commit_bulk(struct store *store, struct error *error)
{
    if (!store->began)
        return true;
    int64_t start = time_monotonic();
    if (!store_commit_after(store, store->bulk_age, error))
        return false;
    if (store->began)
        return true;
    int64_t alone = MIN(MAX(WORK_PER_COMMIT * (time_monotonic() - start), SHORTEST_BULK_AGE), MINUTE);
    store->bulk_age = store->is_shared ? SHARED_BULK_AGE : alone;
    return grow_cache(store, error);
}

bool store_mark_changed(struct store *store, struct error *error)
{
    if (!store->marked || !store_in_transaction(store))
        store->marked = run(store, "store.sql:mark_changed", error);
    return store->marked;
}

bool store_changes(struct store *store, int64_t *changes, struct error *error)
{
    return query_number(query_start(store, schema_assets, "store.sql:changes"), changes, error);
}

uint64_t store_epoch(const struct store *store)
{
    return store->epoch;
}
