#include "notify/traces/span_sender.h"

#include "base/backoff.h"
#include "base/text.h"
#include "base/time.h"
#include "notify/traces/batch.h"
#include "schema/crashes/crashes.h"
#include "schema/query.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define SQL(name) "traces/span_sender.sql:" name

#define LOOK_INTERVAL (SECOND / 4)
/* Once a stop is asked for. */
#define ANSWER_PATIENCE (SECOND / 2)
#define LONGEST_DRAIN (5 * SECOND)

struct span_sender {
    struct store *store;
    struct span_batch batch;
    void (*warn)(const char *message);
    pthread_t thread;
    int alarm;                  /* readable once a stop is asked for */
    _Atomic int64_t stopped_at; /* 0 before that */
    /* The thread's own. */
    int64_t last;             /* the number of the newest crash that has been in a batch */
    int64_t waited, asked_at; /* for the answer to the current request */
    struct backoff backoff;
    int64_t lost;
};

static bool add_new_crashes(struct span_sender *span_sender, struct error *error)
{
    int64_t newest;
    if (!query_number(query_start(span_sender->store, notify_assets, SQL("last")), &newest, error))
        return false;
    span_sender->last = MIN(span_sender->last, newest); /* the numbers of deleted crashes are used again */
    while (span_sender->last < newest && !span_batch_is_full(&span_sender->batch)) {
        if (!crash_next(span_sender->store, &span_sender->last, error))
            return false;
        span_sender->lost +=
            !span_batch_add(&span_sender->batch, span_sender->store, span_sender->last, error);
    }
    return true;
}

static bool fill_batch(struct span_sender *span_sender, struct error *error)
{
    bool filled = store_begin_read(span_sender->store, error) && add_new_crashes(span_sender, error);
    store_rollback(span_sender->store);
    return filled;
}

static bool goes_on(void *context)
{
    struct span_sender *span_sender = context;
    int64_t now = time_monotonic(), stopped_at = span_sender->stopped_at;
    /* Time in which this thread did not get to run is no fault of the collector's. */
    span_sender->waited += MIN(now - span_sender->asked_at, ANSWER_PATIENCE / 10);
    span_sender->asked_at = now;
    return !stopped_at || (span_sender->waited < ANSWER_PATIENCE && now - stopped_at < LONGEST_DRAIN);
}

/* Gives the pause before the next attempt. */
static int64_t note_failure(struct span_sender *span_sender, const struct error *error, int64_t asked)
{
    GUARD(free) char *message = must_format("traces: %s", error->message);
    if (!span_sender->backoff.failures)
        span_sender->warn(message);
    return backoff_next(&span_sender->backoff, asked);
}

/* Gives the pause before the next step; 0 if there may be more to send. */
static int64_t step(struct span_sender *span_sender)
{
    struct error error;
    if (!fill_batch(span_sender, &error))
        return note_failure(span_sender, &error, 0);
    if (!span_sender->batch.spans)
        return LOOK_INTERVAL;
    span_sender->waited = 0;
    span_sender->asked_at = time_monotonic();
    struct posting posting = span_batch_post(&span_sender->batch, goes_on, span_sender);
    int64_t pause =
        posting.outcome == POST_TAKEN ? 0 : note_failure(span_sender, &posting.error, posting.retry_after);
    if (posting.outcome == POST_TAKEN)
        span_sender->backoff.failures = 0;
    if (posting.outcome != POST_FAILED) {
        span_sender->lost += posting.outcome == POST_TAKEN ? posting.rejected : span_sender->batch.spans;
        span_batch_release(&span_sender->batch);
    }
    return pause;
}

static void *follow(void *context)
{
    struct span_sender *span_sender = context;
    span_sender->backoff = BACKOFF_WAITING;
    for (;;) {
        bool stopping = span_sender->stopped_at;
        int64_t pause = step(span_sender);
        bool drained_enough =
            stopping && (pause || time_monotonic() - span_sender->stopped_at >= LONGEST_DRAIN);
        if (!drained_enough)
            poll(&(struct pollfd){span_sender->alarm, POLLIN}, 1, (int)(pause / 1000));
        if (drained_enough || (span_sender->stopped_at && span_sender->backoff.failures))
            return NULL;
    }
}

static void release(struct span_sender *span_sender)
{
    close_guard(&span_sender->alarm);
    span_batch_release(&span_sender->batch);
    collector_free(span_sender->batch.collector);
    store_close(span_sender->store);
    free(span_sender);
}

static bool start(struct span_sender *span_sender, struct store *store, struct error *error)
{
    if (!(span_sender->batch.collector = collector_new(error)) ||
        !query_number(query_start(store, notify_assets, SQL("last")), &span_sender->last, error) ||
        !(span_sender->store = store_open(store_path(store), STORE_EXISTING, error)))
        return false;
    return (span_sender->alarm >= 0 && !pthread_create(&span_sender->thread, NULL, follow, span_sender)) ||
           failure(error, "cannot start a thread");
}

struct span_sender *span_sender_start(struct store *store, void (*warn)(const char *message))
{
    if (!collector_is_named())
        return NULL;
    struct error error;
    struct span_sender *span_sender = NEW(struct span_sender);
    span_sender->warn = warn;
    span_sender->alarm = eventfd(0, EFD_CLOEXEC);
    if (start(span_sender, store, &error))
        return span_sender;
    error_prefix(&error, "no traces are sent");
    warn(error.message);
    release(span_sender);
    return NULL;
}

static int64_t count_undelivered(struct span_sender *span_sender)
{
    int64_t unread;
    struct query query =
        query_start(span_sender->store, notify_assets, SQL("count_after"), span_sender->last);
    return span_sender->lost + span_sender->batch.spans + (query_number(query, &unread, NULL) ? unread : 0);
}

void span_sender_stop(struct span_sender *span_sender)
{
    if (!span_sender)
        return;
    span_sender->stopped_at = time_monotonic();
    eventfd_write(span_sender->alarm, 1);
    pthread_join(span_sender->thread, NULL);
    int64_t count = count_undelivered(span_sender);
    GUARD(free)
    char *message = must_format("traces: %" PRId64 " span%s not delivered; 'epicore export --otlp' sends "
                                "stored crashes again",
                                count, plural(count));
    if (count)
        span_sender->warn(message);
    release(span_sender);
}
