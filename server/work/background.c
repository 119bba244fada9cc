#include "server/work/background.h"

#include "base/stop.h"
#include "epidemiology/snapshot.h"
#include "ingest/runs/ingest.h"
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
#define PAUSE_AFTER_FAULT (5 * SECOND)
enum { MOST_CHORES = 7, STATISTICS_NICENESS = 10, STATISTICS_RESTS = 4, ROOM_RESTS = 200 };

struct chore {
    enum service_job job;
    bool (*round)(struct chore *chore, struct error *error);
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
    struct chore chores[MOST_CHORES];
    size_t count;
    atomic_bool stopped;
};

/* On a new connection, since its cache grows as large as the population. */
static bool refresh_statistics(struct chore *chore, struct error *error)
{
    const struct server_options *options = chore->server->options;
    int64_t changes, began = time_monotonic();
    chore->pause = options->refresh;
    if (!store_changes(chore->store, &changes, error))
        return false;
    if (changes == chore->changes)
        return true;
    setpriority(PRIO_PROCESS, gettid(), STATISTICS_NICENESS);
    GUARD(store_close) struct store *store = store_open(options->database, STORE_EXISTING, error);
    bool saved = store && snapshot_save(store, error);
    store_close(TAKE(store));
    malloc_trim(0);
    if (!saved)
        return false;
    chore->changes = changes;
    chore->pause = MAX(chore->pause, STATISTICS_RESTS * (time_monotonic() - began));
    return true;
}

static bool use_late_symbols(struct chore *chore, struct error *error)
{
    return late_symbols_round(chore->server, chore->store, error);
}

static bool index_for_search(struct chore *chore, struct error *error)
{
    return search_index_update(chore->store, error);
}

static bool notify(struct chore *chore, struct error *error)
{
    const struct server *server = chore->server;
    chore->webhook.url = server->options->webhook;
    chore->webhook.site = server->url ?: server->address;
    return webhook_round(chore->store, &chore->webhook, error);
}

static bool check_room(struct chore *chore, struct error *error)
{
    int64_t began = time_monotonic();
    bool enough = room_check(chore->server, chore->store, error);
    chore->pause =
        MIN(MAX(chore->server->options->refresh, ROOM_RESTS * (time_monotonic() - began)), 2 * MINUTE);
    return enough;
}

static bool thin_samples(struct chore *chore, struct error *error)
{
    return samples_thin(chore->store, &(struct thinning){.thin_before = time_now() - SAMPLES_FULL_FOR},
                        error);
}

static bool watch_sources(struct chore *chore, struct error *error)
{
    struct server *server = chore->server;
    const struct server_options *options = server->options;
    struct ingest_tally tally = {0};
    if (!chore->ingestion) {
        struct selection selection = {&server->for_sources, chore->store, options->since,
                                      .interval = options->interval, .began = server->started};
        if (!(chore->classifier = classifier_open(chore->store, &(text_list){0}, error)))
            return false;
        chore->ingestion = ingestion_new(&selection, chore->classifier);
    }
    if (!ingestion_round(chore->ingestion, &options->sources, &tally, error))
        return false;
    if (tally.added || tally.improved)
        server_log(server, "from the sources: %" PRId64 " added, %" PRId64 " improved", tally.added,
                   tally.improved);
    return true;
}

static bool rest(const struct chore *chore, int64_t duration)
{
    for (int64_t end = time_monotonic() + duration, left;
         !chore->background->stopped && (left = end - time_monotonic()) > 0;)
        if (!stop_or_sleep(MIN(left, NAP)))
            return false;
    return !chore->background->stopped;
}

static bool run_round(struct chore *chore)
{
    struct error error = {0};
    bool done = (chore->store ||
                 (chore->store = store_open(chore->server->options->database, STORE_EXISTING, &error))) &&
                chore->round(chore, &error);
    if (chore->store)
        store_rollback(chore->store);
    if (!stop_requested())
        server_note_job(chore->server, chore->job, done ? NULL : error.message);
    return done;
}

static void *work(void *context)
{
    struct chore *chore = context;
    for (bool goes_on = true; goes_on;) {
        bool done = run_round(chore) || chore->round == notify; /* which paces its own attempts */
        goes_on = rest(chore, done ? chore->pause : MIN(MAX(chore->pause, PAUSE_AFTER_FAULT), MINUTE));
    }
    webhook_release(&chore->webhook);
    ingestion_free(chore->ingestion);
    classifier_free(chore->classifier);
    store_close(chore->store);
    return NULL;
}

static bool start(struct background *background, struct server *server, struct chore kind,
                  struct error *error)
{
    struct chore *chore = &background->chores[background->count];
    *chore = (struct chore){kind.job, kind.round, kind.pause, background, server, .changes = -1};
    int fault = pthread_create(&chore->thread, NULL, work, chore);
    background->count += !fault;
    return !fault || failure(error, "cannot start a thread: %s", strerror(fault));
}

struct background *background_start(struct server *server, struct error *error)
{
    const struct server_options *options = server->options;
    const struct chore kinds[MOST_CHORES] = {
        {JOB_STATISTICS, refresh_statistics, options->refresh},
        {JOB_LATE_SYMBOLS, use_late_symbols, SECOND / 4},
        {JOB_SEARCH, index_for_search, SECOND / 2},
        {JOB_DISK, check_room},
        {JOB_THINNING, thin_samples, HOUR},
        {JOB_WEBHOOK, options->webhook ? notify : NULL, SECOND / 2},
        {JOB_WATCHING, options->sources.count ? watch_sources : NULL, options->interval},
    };
    struct background *background = NEW(struct background);
    for (size_t i = 0; i < MOST_CHORES; i++) {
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
        pthread_join(background->chores[i].thread, NULL);
    free(background);
}
