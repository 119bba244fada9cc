#include "ingest/queue/work.h"

#include "base/backoff.h"
#include "base/stop.h"
#include "ingest/queue/outbox.h"
#include "ingest/queue/work_item.h"

#include <inttypes.h>

enum { MOST_HELD = 512 };
/* For each job. A worker with this much to read takes no more than it can begin. */
#define PLENTY_OF_BYTES GIB
#define IDLE_WAIT (SECOND / 5)
#define RESCAN_EVERY MINUTE
#define NEWER_FORMAT_PAUSE MINUTE

struct work {
    struct work_options options;
    struct consumer *consumer;
    struct service_link link;
    struct http *http;
    struct pipeline *pipeline;
    struct outbox outbox;
    work_item_list waiting, running;
    double pace; /* about how many tickets were dealt with in the last second */
    int64_t paced_at, rescanned_at;
    bool token_accepted, troubled;
};

static bool is_wanted(void *context, const struct input *input)
{
    const struct work *work = context;
    const struct work_item *work_item = work->running.items[work_items_find(&work->running, input)];
    return work_item->suspect || work_item_is_due(work_item, work->options.reading, input->stamp);
}

struct work *work_new(const struct work_options *options, struct consumer *consumer, struct client *client)
{
    struct work *work = NEW(struct work);
    *work = (struct work){*options, consumer, {client, options->warn}, http_new(options->reading->http)};
    struct pipeline_options pipeline = options->reading->pipeline;
    pipeline.is_wanted = is_wanted;
    pipeline.context = work;
    work->pipeline = pipeline_new(work->http, &pipeline);
    work->outbox = (struct outbox){&work->link, consumer, work->pipeline, options->reading};
    return work;
}

void work_free(struct work *work)
{
    if (!work)
        return;
    outbox_release(&work->outbox);
    work_items_release(&work->waiting);
    work_items_release(&work->running);
    pipeline_free(work->pipeline);
    http_free(work->http);
    free(work);
}

static void pass_over(struct work *work, const struct work_item *work_item)
{
    work->outbox.tally->seen++;
    work->pace++;
    consumer_acknowledge(work->consumer, work_item->lease);
}

/* A failure that may pass goes back on the queue, where another worker may have better luck. */
static void conclude(struct work *work, const struct work_item *work_item, struct result *taken)
{
    GUARD(result_free) struct result *result = taken;
    uint64_t deliveries = work_item->lease->deliveries;
    bool transient = false;
    FOR_EACH (failure, &result->failures)
        transient |= failure->transient;
    if (result->unwanted) {
        pass_over(work, work_item);
    } else if (transient && deliveries < (uint64_t)work->options.tries) {
        struct backoff backoff = {work->options.retry_pause, HOUR, (int64_t)deliveries - 1};
        consumer_give_back(work->consumer, work_item->lease, backoff_next(&backoff, 0));
    } else {
        work->pace++;
        outbox_add(&work->outbox, work_item->lease, &work_item->ticket, TAKE(result));
    }
}

/* Deals at once with a message that is no input's ticket, and leaves any other in `fresh`. */
static bool open_lease(struct work *work, struct lease *lease, work_item_list *fresh, struct error *error)
{
    GUARD(work_item_free) struct work_item *work_item = NEW(struct work_item);
    struct error reason;
    work_item->lease = lease;
    work_item->suspect = lease->deliveries > (uint64_t)work->options.tries;
    enum ticket_reading reading = ticket_read(lease->bytes, lease->size, &work_item->ticket, &reason);
    if (reading == TICKET_TOO_NEW) {
        error_prefix(&reason, "message %" PRIu64 " is left on the queue", lease->sequence);
        work->options.warn(reason.message);
        consumer_give_back(work->consumer, lease, NEWER_FORMAT_PAUSE);
    } else if (reading == TICKET_MALFORMED) {
        work_item->ticket.entry.source =
            arena_format(&work_item->ticket.arena, "queue:%" PRIu64, lease->sequence);
        error_prefix(&reason, "the message is not a ticket");
        conclude(work, work_item, work_item_failed(work_item, reason.message, false));
    } else if (work_item->ticket.poll) {
        struct client_request request = {.path = "/api/v1/polls", .json = work_item->ticket.poll};
        enum link_outcome outcome = link_post(&work->link, request, NULL, error);
        if (outcome == LINK_BROKEN)
            return false;
        if (outcome == LINK_REFUSED)
            work->options.warn(error->message);
        consumer_acknowledge(work->consumer, lease);
    } else {
        *vector_add(fresh) = TAKE(work_item);
    }
    return true;
}

static bool is_idle(const struct work *work)
{
    return !work->waiting.count && !work->running.count && !work->outbox.parcels.count;
}

static bool admit(struct work *work, struct error *error)
{
    GUARD(work_items_release) work_item_list fresh = {0};
    bool idle = is_idle(work);
    for (struct lease *lease; (lease = consumer_take(work->consumer, idle ? IDLE_WAIT : 0)); idle = false)
        if (!open_lease(work, lease, &fresh, error))
            return false;
    if (!fresh.count)
        return true;
    GUARD(vector_release) text_list sources = {0};
    GUARD(free) struct ledger_entry *entries = must_allocate(fresh.count, sizeof *entries);
    FOR_EACH (work_item, &fresh)
        *vector_add(&sources) = (*work_item)->ticket.entry.source;
    if (!link_find(&work->link, sources.items, sources.count, entries, error))
        return false;
    for (size_t i = 0; i < sources.count; i++) {
        GUARD(work_item_free) struct work_item *work_item = work_items_take(&fresh, 0);
        work_item->ledger = entries[i];
        if (work_item_is_condemned(work_item) ||
            !work_item_is_due(work_item, work->options.reading, work_item->ticket.entry.stamp))
            pass_over(work, work_item);
        else
            *vector_add(&work->waiting) = TAKE(work_item);
    }
    return true;
}

/* A core that kills a whole worker takes innocent tickets with it each time, so a count of deliveries
 * convicts nobody. Each suspect gets one more try, alone, and its failure is stored beforehand. A result
 * replaces that; after a death, the next worker finds it there and lets the ticket go. */
static bool try_alone(struct work *work, const struct work_item *work_item, struct error *error)
{
    GUARD(free)
    char *reason =
        must_format("no worker finished it in %" PRIu64 " deliveries; if it kills them, give them more "
                    "memory or a lower --memory-limit",
                    work_item->lease->deliveries);
    outbox_add(&work->outbox, NULL, &work_item->ticket, work_item_failed(work_item, reason, false));
    return outbox_flush(&work->outbox, error);
}

static bool may_begin(const struct work *work)
{
    if (!work->waiting.count || !work->running.count)
        return work->waiting.count > 0;
    return !work->waiting.items[0]->suspect && !work->running.items[0]->suspect &&
           pipeline_has_room(work->pipeline);
}

static bool begin_work_items(struct work *work, struct error *error)
{
    while (may_begin(work)) {
        GUARD(work_item_free) struct work_item *work_item = work_items_take(&work->waiting, 0);
        struct error reason;
        if (work_item->suspect && !try_alone(work, work_item, error))
            return false;
        struct input *input = ticket_input(&work_item->ticket, work->http, &reason);
        if (!input) {
            conclude(work, work_item, work_item_failed(work_item, reason.message, true));
            continue;
        }
        work_item->input = input;
        *vector_add(&work->running) = TAKE(work_item);
        pipeline_submit(work->pipeline, input);
    }
    return true;
}

static void collect(struct work *work)
{
    if (work->running.count)
        pipeline_step(work->pipeline);
    for (struct result *result; (result = pipeline_take(work->pipeline));) {
        GUARD(work_item_free)
        struct work_item *work_item =
            work_items_take(&work->running, work_items_find(&work->running, result->input));
        conclude(work, work_item, result);
    }
    if (work->outbox.lacked_symbols && time_monotonic() - work->rescanned_at > RESCAN_EVERY) {
        pipeline_rescan(work->pipeline);
        work->rescanned_at = time_monotonic();
        work->outbox.lacked_symbols = false;
    }
}

/* It holds about a second's work, so that small cores flow in batches and large ones are left for others. */
static void choose_how_many_to_hold(struct work *work)
{
    size_t jobs = work->options.reading->pipeline.jobs;
    int64_t now = time_monotonic();
    work->pace *= (double)SECOND / (double)(SECOND + now - work->paced_at);
    work->paced_at = now;
    bool plenty = work_items_bytes(&work->waiting) + work_items_bytes(&work->running) >
                  (double)(jobs * PLENTY_OF_BYTES);
    consumer_want(work->consumer, jobs + (plenty ? 0 : (size_t)MIN(work->pace, MOST_HELD)));
}

static enum work_state check_queue(struct work *work, struct error *error)
{
    enum consumer_state state = consumer_state(work->consumer, error);
    if (state == CONSUMER_CLOSED)
        return WORK_FAILED;
    if ((state == CONSUMER_TROUBLED) != work->troubled)
        work->options.warn(work->troubled ? "the queue answers again" : error->message);
    work->troubled = state == CONSUMER_TROUBLED;
    return state == CONSUMER_EMPTY && work->options.until_empty && is_idle(work) ? WORK_ENDED : WORK_GOES_ON;
}

static bool step(struct work *work, struct error *error)
{
    /* Nothing is pulled before the service has taken the token. */
    if (!work->token_accepted && !(work->token_accepted = link_find(&work->link, NULL, 0, NULL, error)))
        return false;
    choose_how_many_to_hold(work);
    if (!admit(work, error) || !begin_work_items(work, error))
        return false;
    collect(work);
    bool flush = outbox_is_due(&work->outbox) || (!work->running.count && !work->waiting.count);
    return !flush || outbox_flush(&work->outbox, error);
}

enum work_state work_for(struct work *work, int64_t duration, struct ingest_tally *tally, struct error *error)
{
    uint64_t fetched = http_bytes_received(work->http);
    enum work_state state = WORK_GOES_ON;
    work->outbox.tally = tally;
    for (int64_t start = time_monotonic(); state == WORK_GOES_ON && time_monotonic() - start < duration;) {
        bool sound = step(work, error);
        state = stop_requested() ? WORK_ENDED : sound ? check_queue(work, error) : WORK_FAILED;
    }
    tally->bytes_fetched += (int64_t)(http_bytes_received(work->http) - fetched);
    return state;
}
