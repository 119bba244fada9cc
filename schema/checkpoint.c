#include "schema/checkpoint.h"

#include "base/system/lock.h"
#include "schema/internal.h"

#include <unistd.h>

#define PAUSE (SECOND / 10)
enum { MOST_WAIT_MILLISECONDS = 200, LONG_LOG_PAGES = 8192, SHORT_REST_PAGES = 4096 };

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

struct checkpointer *checkpointer_start(const struct store *store)
{
    GUARD(free) struct checkpointer *copier = NEW(struct checkpointer);
    *copier = (struct checkpointer){.mutex = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};
    if (!sqlite3_open_v2(sqlite3_db_filename(store->db, "main"), &copier->db, SQLITE_OPEN_READWRITE, NULL) &&
        !pthread_create(&copier->thread, NULL, copy_log, copier))
        return TAKE(copier);
    sqlite3_close(copier->db);
    return NULL;
}

/* The log starts over only once all of it has been copied. Under steady writes, only a writer gets that far.
 */
static int copy_short_rest(void *context, sqlite3 *db, const char *name, int pages)
{
    const struct checkpointer *copier = context;
    if (pages >= LONG_LOG_PAGES && pages - copier->copied <= SHORT_REST_PAGES)
        sqlite3_wal_checkpoint(db, name);
    return SQLITE_OK;
}

void checkpointer_spare(struct checkpointer *copier, struct store *store)
{
    if (copier)
        sqlite3_wal_hook(store->db, copy_short_rest, copier);
}

void checkpointer_stop(struct checkpointer *copier)
{
    if (!copier)
        return;
    {
        LOCKED(&copier->mutex);
        copier->stopping = true;
        pthread_cond_signal(&copier->stopped);
    }
    pthread_join(copier->thread, NULL);
    sqlite3_close(copier->db);
    free(copier);
}

/* SQLite holds the write lock while it copies the log and waits for its readers. So the copying is done
 * first, and the waiting is kept short. */
static int try_to_truncate(struct store *store)
{
    sqlite3_wal_checkpoint_v2(store->db, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    turns_wait(&store->turns, store->db);
    sqlite3_busy_timeout(store->db, MOST_WAIT_MILLISECONDS);
    int status = sqlite3_wal_checkpoint_v2(store->db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_handler(store->db, store_wait_for_lock, NULL);
    turns_leave(&store->turns);
    return status;
}

bool checkpoint_and_truncate(struct store *store, struct error *error)
{
    for (int64_t end = time_monotonic() + MINUTE;; usleep(PAUSE)) {
        int status = try_to_truncate(store);
        if (status != SQLITE_BUSY)
            return status == SQLITE_OK || store_failure(store, error);
        if (time_monotonic() > end)
            return failure(error,
                           "%s: done, but %s-wal may still hold what was removed, since another process "
                           "kept it in use for a minute; it is emptied when the last one ends",
                           store->path, store->path);
    }
}
