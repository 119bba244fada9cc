#include "server/work/writer.h"

#include "base/system/lock.h"
#include "schema/checkpoint.h"
#include "schema/query.h"
#include "triage/health.h"

struct turn {
    write_job *job;
    void *context;
    struct error *error;
    bool succeeded, done;
    struct turn *next;
};

struct writer {
    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    struct turn *waiting, **last;
    bool busy;
    struct readers *readers;
    /* For whoever set `busy`. */
    struct store *store;
    struct classifier *classifier;
};

struct writer *writer_open(const char *database, struct error *error)
{
    struct writer *writer = NEW(struct writer);
    *writer = (struct writer){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .last = &writer->waiting};
    writer->readers = readers_new(database);
    if (!(writer->store = store_open(database, STORE_EXISTING, error)) ||
        !(writer->classifier = classifier_open(checkpointer_start(writer->store), &(text_list){0}, error))) {
        writer_close(writer);
        return NULL;
    }
    return writer;
}

void writer_close(struct writer *writer)
{
    if (!writer)
        return;
    checkpointer_stop(writer->store);
    readers_free(writer->readers);
    classifier_free(writer->classifier);
    store_close(writer->store);
    free(writer);
}

struct readers *writer_readers(struct writer *writer)
{
    return writer->readers;
}

/* `PRAGMA synchronous = FULL` would skip this after a job that found its crash stored already, though whoever
 * stored it may not have synced. */
static bool sync_log(struct store *store, struct error *error)
{
    sqlite3_file *log = NULL;
    sqlite3_file_control(store_connection(store), "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    return !log || !log->pMethods || log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) == SQLITE_OK ||
           failure_errno(error, "cannot write %s", store_path(store));
}

/* A request that is refused, or that changes nothing, says nothing of the file. */
static void note_health(struct store *store, bool has_written, const struct error *error)
{
    if (store_write_failed(store))
        health_note(JOB_STORING, error->message);
    else if (has_written)
        health_note(JOB_STORING, NULL);
}

/* Runs those from `first` up to `end`, all or none. The error is the first one's. */
static bool run_together(struct writer *writer, struct turn *first, const struct turn *end)
{
    bool sound = store_begin(writer->store, first->error);
    struct turn *turn = first;
    bool begun = sound;
    int changes = sqlite3_total_changes(store_connection(writer->store));
    for (; sound && turn != end; turn = turn->next)
        sound = turn->job(writer->store, writer->classifier, turn->context, first->error);
    sound = sound && store_commit(writer->store, first->error) && sync_log(writer->store, first->error);
    store_rollback(writer->store);
    note_health(writer->store, sound && changes != sqlite3_total_changes(store_connection(writer->store)),
                first->error);
    for (turn = first; turn != end; turn = turn->next) {
        turn->succeeded = sound;
        if (!sound && turn != first)
            *turn->error = *first->error;
    }
    return sound || !begun; /* to wait for the lock again would not help */
}

static void run_turns(struct writer *writer, struct turn *first)
{
    if (!run_together(writer, first, NULL) && first->next)
        for (struct turn *turn = first; turn; turn = turn->next)
            run_together(writer, turn, turn->next);
}

static bool await(struct writer *writer, struct turn *own)
{
    LOCKED(&writer->lock);
    *writer->last = own;
    writer->last = &own->next;
    while (!own->done) {
        if (writer->busy) {
            pthread_cond_wait(&writer->turn_ended, &writer->lock);
            continue;
        }
        struct turn *first = TAKE(writer->waiting);
        writer->last = &writer->waiting;
        writer->busy = true;
        pthread_mutex_unlock(&writer->lock);
        run_turns(writer, first);
        pthread_mutex_lock(&writer->lock);
        writer->busy = false;
        for (struct turn *turn = first; turn; turn = turn->next)
            turn->done = true;
        pthread_cond_broadcast(&writer->turn_ended);
    }
    return own->succeeded;
}

bool writer_run(struct writer *writer, write_job *job, void *context, struct error *error)
{
    return await(writer, &(struct turn){job, context, error});
}

int writer_run_alone(struct writer *writer, lone_job *job, void *context, struct error *error)
{
    GUARD(store_close) struct store *store = store_open(store_path(writer->store), STORE_EXISTING, error);
    if (!store)
        return 500;
    int status = job(store, context, error);
    if (!status && (!store_commit(store, error) || !sync_log(store, error)))
        status = 500;
    note_health(store, !status && sqlite3_total_changes(store_connection(store)), error);
    return status;
}
