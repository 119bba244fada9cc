#include "server/work/background.h"

#include "base/stop.h"
#include "epidemiology/snapshot.h"
#include "ingest/runs/ingest.h"
#include "schema/samples/samples.h"
#include "server/work/late_symbols.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#define NAP (SECOND / 50)
#define PAUSE_AFTER_FAULT (5 * SECOND)
enum { MOST_CHORES = 5, STATISTICS_NICENESS = 10, STATISTICS_RESTS = 4 };

struct chore {
    const char *name;
    bool (*round)(struct chore *chore, struct error *error);
    int64_t pause; /* a round may change it */
    struct background *background;
    struct server *server;
    pthread_t thread;
    struct store *store;
    struct error last_fault;
    int64_t changes; /* of the store, at the last statistics */
    struct classifier *classifier;
    struct ingestion *ingestion;
};

struct background {
    struct chore chores[MOST_CHORES];
    size_t count;
    atomic_bool stopped;
};

/* On a new connection: its cache is as large as the population, and one that once failed to swap a snapshot
 * in would keep the later ones to itself. */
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
    if (!store || !snapshot_refresh(store, error))
        return false;
    chore->changes = changes;
    chore->pause = MAX(chore->pause, STATISTICS_RESTS * (time_monotonic() - began));
    return true;
}

static bool use_late_symbols(struct chore *chore, struct error *error)
{
    return late_symbols_round(chore->server, chore->store, error);
}

static bool notify(struct chore *chore, struct error *error)
{
    const struct server *server = chore->server;
    return webhook_round(chore->store,
                         &(struct webhook){server->options->webhook, server->url ?: server->address}, error);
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

/* A fault that lasts is logged once. */
static bool run_round(struct chore *chore)
{
    struct error error = {0};
    bool done = (chore->store ||
                 (chore->store = store_open(chore->server->options->database, STORE_EXISTING, &error))) &&
                chore->round(chore, &error);
    if (chore->store)
        store_rollback(chore->store);
    if (!done && !stop_requested() && strcmp(error.message, chore->last_fault.message))
        server_log(chore->server, "%s: %s", chore->name, error.message);
    chore->last_fault = done ? (struct error){0} : error;
    return done;
}

static void *work(void *context)
{
    struct chore *chore = context;
    for (bool goes_on = true; goes_on;) {
        bool done = run_round(chore) || chore->round == notify; /* which paces its own attempts */
        goes_on = rest(chore, done ? chore->pause : MAX(chore->pause, PAUSE_AFTER_FAULT));
    }
    ingestion_free(chore->ingestion);
    classifier_free(chore->classifier);
    store_close(chore->store);
    return NULL;
}

static bool start(struct background *background, struct server *server, struct chore kind,
                  struct error *error)
{
    struct chore *chore = &background->chores[background->count];
    *chore = (struct chore){kind.name, kind.round, kind.pause, background, server, .changes = -1};
    int fault = pthread_create(&chore->thread, NULL, work, chore);
    background->count += !fault;
    return !fault || failure(error, "cannot start a thread: %s", strerror(fault));
}

struct background *background_start(struct server *server, struct error *error)
{
    const struct server_options *options = server->options;
    const struct chore kinds[MOST_CHORES] = {
        {"statistics", refresh_statistics, options->refresh},
        {"late symbols", use_late_symbols, SECOND / 4},
        {"thinning samples", thin_samples, HOUR},
        {"webhook", options->webhook ? notify : NULL, SECOND / 2},
        {"watching", options->sources.count ? watch_sources : NULL, options->interval},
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
