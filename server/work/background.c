#include "server/work/background.h"

#include "base/stop.h"
#include "epidemiology/snapshot.h"
#include "ingest/runs/ingest.h"
#include "schema/query.h"
#include "schema/samples/samples.h"
#include "schema/search/index.h"
#include "server/work/late_symbols.h"
#include "server/work/room.h"
#include "triage/health.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#define NAP (SECOND / 50)
#define LONG_ROUND SECOND
#define PAUSE_AFTER_FAULT (5 * SECOND)
enum { MOST_TASKS = 7, STATISTICS_NICENESS = 10, STATISTICS_RESTS = 4, ROOM_RESTS = 200 };

struct periodic_task {
    enum service_job job;
    bool (*round)(struct periodic_task *task, struct error *error);
    int64_t pause; /* a round may change it */
    struct background *background;
    struct server *server;
    pthread_t thread;
    struct store *store;
    struct webhook webhook;
    int64_t changes; /* of the store, at the last statistics */
    struct classifier *classifier;
    struct ingestion *ingestion;
};

struct background {
    struct periodic_task tasks[MOST_TASKS];
    size_t count;
    atomic_bool stopped;
};

/* On a new connection, since its cache grows as large as the population. */
static bool refresh_statistics(struct periodic_task *task, struct error *error)
{
    const struct server_options *options = task->server->options;
    int64_t changes, began = time_monotonic();
    task->pause = options->refresh;
    if (!store_changes(task->store, &changes, error))
        return false;
    if (changes == task->changes)
        return true;
    setpriority(PRIO_PROCESS, gettid(), STATISTICS_NICENESS);
    GUARD(store_close) struct store *store = store_open(options->database, STORE_EXISTING, error);
    bool saved = store && snapshot_save(store, error);
    store_close(TAKE(store));
    malloc_trim(0);
    if (!saved)
        return false;
    task->changes = changes;
    task->pause = MAX(task->pause, STATISTICS_RESTS * (time_monotonic() - began));
    return true;
}

static bool use_late_symbols(struct periodic_task *task, struct error *error)
{
    return late_symbols_round(task->server, task->store, error);
}

static bool index_for_search(struct periodic_task *task, struct error *error)
{
    return search_index_update(task->store, error);
}

static bool notify(struct periodic_task *task, struct error *error)
{
    const struct server *server = task->server;
    task->webhook.url = server->options->webhook;
    task->webhook.website = server->url ?: server->address;
    return webhook_round(task->store, &task->webhook, error);
}

static bool check_room(struct periodic_task *task, struct error *error)
{
    int64_t began = time_monotonic();
    bool enough = room_check(task->server, task->store, error);
    task->pause =
        MIN(MAX(task->server->options->refresh, ROOM_RESTS * (time_monotonic() - began)), 2 * MINUTE);
    return enough;
}

static bool thin_samples(struct periodic_task *task, struct error *error)
{
    return samples_thin(task->store, &(struct thinning){.thin_before = time_now() - SAMPLES_FULL_FOR}, error);
}

static bool watch_sources(struct periodic_task *task, struct error *error)
{
    struct server *server = task->server;
    const struct server_options *options = server->options;
    struct ingest_tally tally = {0};
    if (!task->ingestion) {
        struct selection selection = {&server->for_sources, task->store, options->since,
                                      .interval = options->interval, .began = server->started};
        if (!(task->classifier = classifier_open(task->store, &(text_list){0}, error)))
            return false;
        task->ingestion = ingestion_new(&selection, task->classifier);
    }
    if (!ingestion_round(task->ingestion, &options->sources, &tally, error))
        return false;
    if (tally.added || tally.improved)
        server_log(server, "from the sources: %" PRId64 " added, %" PRId64 " improved", tally.added,
                   tally.improved);
    return true;
}

static bool rest(const struct periodic_task *task, int64_t duration)
{
    for (int64_t end = time_monotonic() + duration, left;
         !task->background->stopped && (left = end - time_monotonic()) > 0;)
        if (!stop_or_sleep(MIN(left, NAP)))
            return false;
    return !task->background->stopped;
}

/* A long round, such as the first of the search index, has filled its connection's cache. */
static void give_back_memory(struct store *store)
{
    sqlite3_db_release_memory(store_connection(store));
    malloc_trim(0);
}

static bool run_round(struct periodic_task *task)
{
    struct error error = {0};
    int64_t began = time_monotonic();
    bool done = (task->store ||
                 (task->store = store_open(task->server->options->database, STORE_EXISTING, &error))) &&
                task->round(task, &error);
    if (task->store)
        store_rollback(task->store);
    if (task->store && time_monotonic() - began > LONG_ROUND)
        give_back_memory(task->store);
    if (!stop_requested())
        server_note_job(task->server, task->job, done ? NULL : error.message);
    return done;
}

static void *work(void *context)
{
    struct periodic_task *task = context;
    for (bool goes_on = true; goes_on;) {
        bool done = run_round(task) || task->round == notify; /* which paces its own attempts */
        goes_on = rest(task, done ? task->pause : MIN(MAX(task->pause, PAUSE_AFTER_FAULT), MINUTE));
    }
    webhook_release(&task->webhook);
    ingestion_free(task->ingestion);
    classifier_free(task->classifier);
    store_close(task->store);
    return NULL;
}

static bool start(struct background *background, struct server *server, struct periodic_task kind,
                  struct error *error)
{
    struct periodic_task *task = &background->tasks[background->count];
    *task = (struct periodic_task){kind.job, kind.round, kind.pause, background, server, .changes = -1};
    int fault = pthread_create(&task->thread, NULL, work, task);
    background->count += !fault;
    return !fault || failure(error, "cannot start a thread: %s", strerror(fault));
}

struct background *background_start(struct server *server, struct error *error)
{
    const struct server_options *options = server->options;
    const struct periodic_task kinds[MOST_TASKS] = {
        {JOB_STATISTICS, refresh_statistics, options->refresh},
        {JOB_LATE_SYMBOLS, use_late_symbols, SECOND / 4},
        {JOB_SEARCH, index_for_search, SECOND / 2},
        {JOB_DISK, check_room},
        {JOB_THINNING, thin_samples, HOUR},
        {JOB_WEBHOOK, options->webhook ? notify : NULL, SECOND / 2},
        {JOB_WATCHING, options->sources.count ? watch_sources : NULL, options->interval},
    };
    struct background *background = NEW(struct background);
    for (size_t i = 0; i < MOST_TASKS; i++) {
        if (kinds[i].round && !start(background, server, kinds[i], error)) {
            background_stop(background);
            return NULL;
        }
    }
    return background;
}

void background_stop(struct background *background)
{
    if (!background)
        return;
    background->stopped = true;
    for (size_t i = 0; i < background->count; i++)
        pthread_join(background->tasks[i].thread, NULL);
    free(background);
}
