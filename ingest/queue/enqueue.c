#include "ingest/queue/enqueue.h"

#include "base/stop.h"
#include "base/text.h"
#include "ingest/queue/publish.h"
#include "ingest/queue/ticket.h"

/* A watch offers everything again this often, so that failures that may have passed get another try. */
#define REOFFER_EVERY (6 * HOUR)
#define PATIENCE MINUTE
enum { MOST_NAMED_IN_A_POLL = 40, MOST_NAME_IN_A_POLL = 1000 };

struct enqueuer {
    struct selection selection;
    struct queue *queue;
    struct http *http;
    struct map offered; /* by offer_key() */
    int64_t offered_since, stream_created;
    VECTOR(char *) unlisted; /* the sources of the last round's listing failures */
};

struct enqueuer *enqueuer_new(const struct selection *selection, struct queue *queue)
{
    struct enqueuer *enqueuer = NEW(struct enqueuer);
    *enqueuer = (struct enqueuer){*selection, queue, http_new(selection->options->http)};
    return enqueuer;
}

static void forget_unlisted(struct enqueuer *enqueuer)
{
    FOR_EACH (source, &enqueuer->unlisted)
        free(*source);
    vector_release(&enqueuer->unlisted);
}

void enqueuer_free(struct enqueuer *enqueuer)
{
    if (!enqueuer)
        return;
    forget_unlisted(enqueuer);
    map_release(&enqueuer->offered);
    http_free(enqueuer->http);
    free(enqueuer);
}

static uint64_t offer_key(const struct source_entry *entry)
{
    return stamp_text(entry->stamp, entry->source);
}

/* Never while the queue holds anything, so that stopped workers do not make it grow. */
static void forget_offers_when_due(struct enqueuer *enqueuer, const struct queue_state *state)
{
    if (state->created == enqueuer->stream_created &&
        (state->messages || time_monotonic() - enqueuer->offered_since < REOFFER_EVERY))
        return;
    map_release(&enqueuer->offered);
    enqueuer->stream_created = state->created;
    enqueuer->offered_since = time_monotonic();
}

/* An input without a stamp is offered each round: only its head can tell whether it has changed. */
static void drop_offered(const struct enqueuer *enqueuer, struct source_listing *listing)
{
    size_t kept = 0;
    FOR_EACH (entry, &listing->entries) {
        uint64_t key = offer_key(entry);
        if (!entry->stamp || !map_get(&enqueuer->offered, &key, sizeof key))
            listing->entries.items[kept++] = *entry;
    }
    listing->entries.count = kept;
}

static json_t *readable(struct source_listing *listing, const char *text)
{
    return text ? json_string(utf8_copy(&listing->arena, text, MOST_NAME_IN_A_POLL)) : json_null();
}

/* `listed` makes the service forget old failures. Every folder would be too many to name, so it has those
 * that failed last time, and then the first ones. */
static void add_failures(struct enqueuer *enqueuer, struct source_listing *listing, json_t *poll)
{
    json_t *listed = json_array(), *failures = json_array();
    FOR_EACH (source, &enqueuer->unlisted)
        json_array_append_new(listed, readable(listing, *source));
    for (size_t i = 0; i < MIN(listing->listed.count, MOST_NAMED_IN_A_POLL); i++)
        json_array_append_new(listed, readable(listing, listing->listed.items[i]));
    forget_unlisted(enqueuer);
    for (size_t i = 0; i < MIN(listing->failures.count, MOST_NAMED_IN_A_POLL); i++) {
        const struct failure *failure = &listing->failures.items[i];
        *vector_add(&enqueuer->unlisted) = must_copy(failure->source);
        json_array_append_new(failures, json_pack("{so so}", "source", readable(listing, failure->source),
                                                  "reason", readable(listing, failure->reason)));
    }
    json_object_set_new(poll, "listed", listed);
    json_object_set_new(poll, "failures", failures);
}

static bool publish_polls(struct enqueuer *enqueuer, struct source_listing *listing, struct error *error)
{
    GUARD(messages_release) message_list messages = {0};
    char now[TIME_TEXT_SIZE];
    FOR_EACH (source, &listing->sources) {
        if (!source->name)
            continue;
        int64_t interval = enqueuer->selection.interval;
        GUARD(json_decref)
        json_t *poll = json_pack("{so ss so* so}", "source", readable(listing, source->name), "time",
                                 time_to_text(time_now(), now), "interval",
                                 interval ? json_integer((interval + SECOND - 1) / SECOND) : NULL, "problem",
                                 readable(listing, source->problem));
        if (!messages.count)
            add_failures(enqueuer, listing, poll);
        if (!ticket_write_poll(poll, vector_add(&messages), error))
            return false;
    }
    return queue_publish(enqueuer->queue, &messages, PATIENCE, error);
}

static bool publish_entries(struct enqueuer *enqueuer, const struct source_listing *listing, size_t first,
                            size_t end, struct ingest_tally *tally, int64_t *queued, struct error *error)
{
    GUARD(messages_release) message_list messages = {0};
    for (size_t i = first; i < end; i++) {
        const struct source_entry *entry = &listing->entries.items[i];
        struct error reason;
        if (ticket_write(&enqueuer->selection, listing, entry, vector_add(&messages), &reason))
            continue;
        buffer_release(&messages.items[--messages.count]);
        enqueuer->selection.options->failed(&(struct failure){entry->source, reason.message});
        tally->failures++;
    }
    if (!queue_publish(enqueuer->queue, &messages, PATIENCE, error))
        return false;
    *queued += (int64_t)messages.count;
    for (size_t i = first; enqueuer->selection.interval && i < end; i++) {
        uint64_t key = offer_key(&listing->entries.items[i]);
        map_add(&enqueuer->offered, &key, sizeof key)->value = enqueuer;
    }
    return true;
}

bool enqueuer_round(struct enqueuer *enqueuer, const text_list *sources, struct ingest_tally *tally,
                    int64_t *queued, struct error *error)
{
    struct selection *selection = &enqueuer->selection;
    struct queue_state state;
    if (!queue_ensure(enqueuer->queue, PATIENCE, &state, error))
        return false;
    forget_offers_when_due(enqueuer, &state);
    GUARD(listing_release)
    struct source_listing listing = {enqueuer->http, .spool_limit = selection->options->spool_limit};
    listing_make(&listing, sources);
    if (stop_requested())
        return true;
    tally_failures(tally, selection->options, &listing.failures);
    drop_offered(enqueuer, &listing);
    if (!publish_polls(enqueuer, &listing, error) || !selection_narrow(selection, &listing, tally, error))
        return false;

    size_t done = 0, total = listing.entries.count;
    while (done < total && !stop_requested()) {
        size_t end = MIN(done + PUBLISH_MOST, total);
        if (!publish_entries(enqueuer, &listing, done, end, tally, queued, error))
            return false;
        done = end;
        if (selection->options->progress)
            selection->options->progress(done, total);
    }
    tally->left += (int64_t)(total - done);
    selection->again = false;
    return true;
}
