#include "schema/checkpoint.h"

#include "base/system/lock.h"
#include "schema/internal.h"

#include <sys/stat.h>
#include <unistd.h>

#define PAUSE (SECOND / 10)
#define LONGEST_WAIT_FOR_COPIER (5 * SECOND)
#define KEPT_LOG_BYTES ((int64_t)(64 * MIB))
#define MOST_CUT_BYTES ((int64_t)(128 * MIB))
enum { MOST_WAIT_MILLISECONDS = 200 };
enum { SHORT_REST_PAGES = 4096, LONG_LOG_PAGES = 8192, VERY_LONG_LOG_PAGES = 32768 };

struct checkpointer {
    sqlite3 *db;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stopped;
    bool stopping;
    _Atomic int copied; /* pages of the log, at the last look */
};

static bool pause_unless_stopping(struct checkpointer *copier)
{
    LOCKED(&copier->mutex);
    if (!copier->stopping)
        condition_wait(&copier->stopped, &copier->mutex, PAUSE);
    return !copier->stopping;
}

/* A failure leaves the log as it was, and the writer's own next copy meets it again. */
static void *copy_log(void *context)
{
    struct checkpointer *copier = context;
    /* Until a connection has read the file, it does not know that there is a log. */
    sqlite3_exec(copier->db, "PRAGMA wal_checkpoint(PASSIVE)", NULL, NULL, NULL);
    while (pause_unless_stopping(copier)) {
        int copied = 0;
        sqlite3_wal_checkpoint_v2(copier->db, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, &copied);
        copier->copied = copied;
    }
    return NULL;
}

struct store *checkpointer_start(struct store *store)
{
    if (store->copier_users++)
        return store;
    GUARD(free) struct checkpointer *copier = NEW(struct checkpointer);
    *copier = (struct checkpointer){.mutex = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};
    if (!sqlite3_open_v2(sqlite3_db_filename(store->db, "main"), &copier->db, SQLITE_OPEN_READWRITE, NULL) &&
        !pthread_create(&copier->thread, NULL, copy_log, copier))
        store->copier = TAKE(copier);
    else
        sqlite3_close(copier->db);
    return store;
}

void checkpointer_stop(struct store *store)
{
    if (!store || --store->copier_users || !store->copier)
        return;
    GUARD(free) struct checkpointer *copier = TAKE(store->copier);
    {
        LOCKED(&copier->mutex);
        copier->stopping = true;
        pthread_cond_signal(&copier->stopped);
    }
    pthread_join(copier->thread, NULL);
    sqlite3_close(copier->db);
}

/* Under steady writes the thread never reaches the end of the log, so the writer copies a short rest. */
static int after_commit(void *context, sqlite3 *db, const char *name, int pages)
{
    struct store *store = context;
    store->log_pages = pages;
    if (pages >= LONG_LOG_PAGES && (!store->copier || pages - store->copier->copied <= SHORT_REST_PAGES))
        sqlite3_wal_checkpoint(db, name);
    return SQLITE_OK;
}

void log_watch(struct store *store)
{
    sqlite3_wal_hook(store->db, after_commit, store);
}

static int64_t log_bytes(const struct store *store)
{
    struct stat status;
    return store->turns.fd >= 0 && !fstat(store->turns.fd, &status) ? status.st_size : 0;
}

bool log_limit_cut(struct store *store, struct error *error)
{
    int64_t limit = MAX(log_bytes(store) - MOST_CUT_BYTES, KEPT_LOG_BYTES);
    if (limit == store->log_limit)
        return true;
    store->log_limit = limit;
    return store_set(store, "journal_size_limit", limit, error);
}

/* Whether all that this store wrote could be copied: a reader with an older view prevents it. */
static bool copy_without_lock(struct store *store)
{
    int status, pages = 0, copied = 0;
    int64_t end = time_monotonic() + LONGEST_WAIT_FOR_COPIER;
    while ((status = sqlite3_wal_checkpoint_v2(store->db, "main", SQLITE_CHECKPOINT_PASSIVE, &pages,
                                               &copied)) == SQLITE_BUSY &&
           time_monotonic() < end)
        usleep(PAUSE / 20);
    return status == SQLITE_OK && copied >= MIN(pages, store->log_pages);
}

/* SQLite holds the write lock while it copies the log and waits for its readers. So the copying is done
 * first, and the waiting is kept short. */
static int copy_all(struct store *store, int mode)
{
    if (!copy_without_lock(store))
        return sqlite3_errcode(store->db) ?: SQLITE_BUSY;
    turns_wait(&store->turns, store->db);
    sqlite3_busy_timeout(store->db, MOST_WAIT_MILLISECONDS);
    int status = sqlite3_wal_checkpoint_v2(store->db, "main", mode, NULL, NULL);
    sqlite3_busy_handler(store->db, store_wait_for_lock, NULL);
    turns_leave(&store->turns);
    return status;
}

void log_restart_if_long(struct store *store)
{
    if (store->log_pages >= VERY_LONG_LOG_PAGES)
        copy_all(store, SQLITE_CHECKPOINT_RESTART);
}

/* A long file is first cut back in steps, by commits that change nothing. */
bool checkpoint_and_truncate(struct store *store, struct error *error)
{
    for (int64_t end = time_monotonic() + MINUTE; time_monotonic() < end;) {
        bool is_short = log_bytes(store) <= KEPT_LOG_BYTES + MOST_CUT_BYTES;
        int status = copy_all(store, is_short ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART);
        if (status == SQLITE_BUSY)
            usleep(PAUSE);
        else if (status != SQLITE_OK)
            return store_failure(store, error);
        else if (is_short)
            return true;
        else if (!store_begin(store, error) || !store_run(store, schema_assets, "store.sql:touch", error) ||
                 !store_commit(store, error))
            return false;
    }
    return failure(error,
                   "%s: done, but %s-wal may still hold what was removed, since another process "
                   "kept it in use for a minute; it is emptied when the last one ends",
                   store->path, store->path);
}
