#include "notify/traces/tracer.h"

#include "base/backoff.h"
#include "base/text.h"
#include "base/time.h"
#include "notify/traces/batch.h"
#include "schema/crashes/crashes.h"
#include "schema/query.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define SQL(name) "traces/tracer.sql:" name
extern const struct asset notify_assets[];

#define LOOK_INTERVAL (SECOND / 4)
#define LONGEST_PAUSE (30 * SECOND)
/* Once a stop is asked for. */
#define ANSWER_PATIENCE (SECOND / 2)
#define LONGEST_DRAIN (5 * SECOND)

struct tracer {
    struct store *store;
    struct span_batch batch;
    void (*warn)(const char *message);
    pthread_t thread;
    int alarm;                  /* readable once a stop is asked for */
    _Atomic int64_t stopped_at; /* 0 before that */
    /* The thread's own. */
    int64_t last;             /* the number of the newest crash that has been in a batch */
    int64_t waited, asked_at; /* for the answer to the current request */
    int64_t failures;         /* in a row */
    int64_t lost;
};

static bool find_last(struct store *store, int64_t *number, struct error *error)
{
    struct query query = query_start(store, notify_assets, SQL("last"));
    return query_finish_integer(&query, number, error);
}

static bool add_new_crashes(struct tracer *tracer, struct error *error)
{
    int64_t newest;
    if (!find_last(tracer->store, &newest, error))
        return false;
    tracer->last = MIN(tracer->last, newest); /* the numbers of deleted crashes are used again */
    while (tracer->last < newest && !span_batch_is_full(&tracer->batch)) {
        if (!crash_next(tracer->store, &tracer->last, error))
            return false;
        tracer->lost += !span_batch_add(&tracer->batch, tracer->store, tracer->last, error);
    }
    return true;
}

static bool fill_batch(struct tracer *tracer, struct error *error)
{
    bool filled = store_begin_read(tracer->store, error) && add_new_crashes(tracer, error);
    store_rollback(tracer->store);
    return filled;
}

static bool goes_on(void *context)
{
    struct tracer *tracer = context;
    int64_t now = time_monotonic(), stopped_at = tracer->stopped_at;
    /* Time in which this thread did not get to run is no fault of the collector's. */
    tracer->waited += MIN(now - tracer->asked_at, ANSWER_PATIENCE / 10);
    tracer->asked_at = now;
    return !stopped_at || (tracer->waited < ANSWER_PATIENCE && now - stopped_at < LONGEST_DRAIN);
}

/* Gives the pause before the next attempt. */
static int64_t note_failure(struct tracer *tracer, const struct error *error)
{
    GUARD(free) char *message = must_format("traces: %s", error->message);
    if (!tracer->failures)
        tracer->warn(message);
    return backoff_doubling(LOOK_INTERVAL, LONGEST_PAUSE, tracer->failures++);
}

/* Gives the pause before the next step; 0 if there may be more to send. */
static int64_t step(struct tracer *tracer)
{
    struct error error;
    if (!fill_batch(tracer, &error))
        return note_failure(tracer, &error);
    if (!tracer->batch.spans)
        return LOOK_INTERVAL;
    tracer->waited = 0;
    tracer->asked_at = time_monotonic();
    struct posting posting = span_batch_post(&tracer->batch, goes_on, tracer);
    int64_t pause = posting.outcome == POST_TAKEN ? 0 : note_failure(tracer, &posting.error);
    if (posting.outcome == POST_TAKEN)
        tracer->failures = 0;
    if (posting.outcome != POST_FAILED) {
        tracer->lost += posting.outcome == POST_TAKEN ? posting.rejected : tracer->batch.spans;
        span_batch_release(&tracer->batch);
    }
    return MAX(pause, posting.retry_after);
}

static void *follow(void *context)
{
    struct tracer *tracer = context;
    for (;;) {
        bool stopping = tracer->stopped_at;
        int64_t pause = step(tracer);
        bool drained_enough = stopping && (pause || time_monotonic() - tracer->stopped_at >= LONGEST_DRAIN);
        if (!drained_enough)
            poll(&(struct pollfd){tracer->alarm, POLLIN}, 1, (int)(pause / 1000));
        if (drained_enough || (tracer->stopped_at && tracer->failures))
            return NULL;
    }
}

static void release(struct tracer *tracer)
{
    close_guard(&tracer->alarm);
    span_batch_release(&tracer->batch);
    collector_free(tracer->batch.collector);
    store_close(tracer->store);
    free(tracer);
}

static bool start(struct tracer *tracer, struct store *store, struct error *error)
{
    if (!(tracer->batch.collector = collector_new(error)) || !find_last(store, &tracer->last, error) ||
        !(tracer->store = store_open(store_path(store), STORE_EXISTING, error)))
        return false;
    return (tracer->alarm >= 0 && !pthread_create(&tracer->thread, NULL, follow, tracer)) ||
           failure(error, "cannot start a thread");
}

struct tracer *tracer_start(struct store *store, void (*warn)(const char *message))
{
    if (!collector_is_named())
        return NULL;
    struct error error;
    struct tracer *tracer = NEW(struct tracer);
    tracer->warn = warn;
    tracer->alarm = eventfd(0, EFD_CLOEXEC);
    if (start(tracer, store, &error))
        return tracer;
    error_prefix(&error, "no traces are sent");
    warn(error.message);
    release(tracer);
    return NULL;
}

static int64_t count_undelivered(struct tracer *tracer)
{
    int64_t unread;
    struct query query = query_start(tracer->store, notify_assets, SQL("count_after"));
    bind_integer(&query, tracer->last);
    return tracer->lost + tracer->batch.spans + (query_finish_integer(&query, &unread, NULL) ? unread : 0);
}

void tracer_stop(struct tracer *tracer)
{
    if (!tracer)
        return;
    tracer->stopped_at = time_monotonic();
    eventfd_write(tracer->alarm, 1);
    pthread_join(tracer->thread, NULL);
    int64_t count = count_undelivered(tracer);
    GUARD(free)
    char *message = must_format("traces: %" PRId64 " span%s not delivered; 'epicore export --otlp' sends "
                                "stored crashes again",
                                count, plural(count));
    if (count)
        tracer->warn(message);
    release(tracer);
}
