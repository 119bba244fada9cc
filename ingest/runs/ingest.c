#include "ingest/runs/ingest.h"

#include "base/stop.h"
#include "ingest/store/ledger.h"
#include "ingest/store/parcel.h"
#include "ingest/symbols/wants.h"
#include "schema/checkpoint.h"
#include "triage/sources.h"

/* How often a long round says that its sources still answer. */
#define HEARTBEAT MINUTE
/* Fewer write too little for the disk to hold them up. */
enum { MANY_INPUTS = 100 };

struct ingestion {
    struct selection selection;
    struct classifier *classifier;
    struct http *http;
    struct pipeline *pipeline; /* kept between rounds, with its children' caches */
    /* Of the current round. */
    struct source_listing *listing;
    struct ingest_tally *tally;
    struct error *error;
    size_t taken;
    int64_t noted_at;
    bool store_failed;
};

struct ingestion *ingestion_new(const struct selection *selection, struct classifier *classifier)
{
    struct ingestion *ingestion = NEW(struct ingestion);
    *ingestion = (struct ingestion){*selection, classifier, http_new(selection->options->http)};
    return ingestion;
}

void ingestion_free(struct ingestion *ingestion)
{
    if (!ingestion)
        return;
    pipeline_free(ingestion->pipeline);
    http_free(ingestion->http);
    free(ingestion);
}

static bool is_wanted(void *context, const struct input *input)
{
    struct ingestion *ingestion = context;
    bool due = false;
    ingestion->store_failed |=
        !selection_is_due(&ingestion->selection, input->source, input->stamp, &due, ingestion->error);
    return due;
}

static struct input *input_at(void *context, size_t index)
{
    struct ingestion *ingestion = context;
    const struct source_listing *listing = ingestion->listing;
    const struct source_entry *entry = &listing->entries.items[index];
    struct input *input = reading_input(ingestion->selection.options, listing, entry);
    input->backfill = entry->modified <= listing->sources.items[entry->listed_source].news_since;
    return input;
}

static bool note_stored(void *context, const struct stored_finding *stored, struct error *error UNUSED)
{
    struct ingestion *ingestion = context;
    tally_put(ingestion->tally, stored->finding->record, &stored->put);
    ingestion->tally->moved += stored->former_host != NULL;
    if (ingestion->selection.stored)
        ingestion->selection.stored(ingestion->selection.context, stored->finding->record, &stored->put);
    if (stored->quota_full)
        pipeline_note_full_quota(ingestion->pipeline, stored->finding->quota_key);
    return true;
}

static bool store_result(struct ingestion *ingestion, struct result *result)
{
    const struct selection *selection = &ingestion->selection;
    bool lacked_symbols = false;
    FOR_EACH (finding, &result->findings)
        lacked_symbols |= record_lacks_lines(finding->record);
    uint64_t stamp = selection_stamp(selection, result->input->stamp, lacked_symbols);
    struct parcel parcel = {result, result->input->backfill, known((int64_t)stamp),
                            .since = selection->since};
    struct parcel_target target = {selection->store, ingestion->classifier, true, note_stored, ingestion};
    if (!store_begin(selection->store, ingestion->error) || !parcel_store(&target, &parcel, ingestion->error))
        return false;
    ingestion->tally->too_old += parcel.left_out.known;
    return true;
}

static bool note_polls(struct ingestion *ingestion)
{
    struct store *store = ingestion->selection.store;
    ingestion->noted_at = time_monotonic();
    FOR_EACH (source, &ingestion->listing->sources) {
        struct poll poll = {source->name, source->problem, ingestion->selection.interval};
        if (source->name &&
            (!store_begin(store, ingestion->error) || !source_polled(store, &poll, ingestion->error)))
            return false;
        if (!source_news_since(store, source->name, &source->news_since, ingestion->error))
            return false;
    }
    return true;
}

static bool take(void *context, struct result *result)
{
    struct ingestion *ingestion = context;
    ingestion->taken++;
    tally_result(ingestion->tally, ingestion->selection.options, result);
    ingestion->store_failed |=
        !result->unwanted && !ingestion->store_failed && !store_result(ingestion, result);
    if (!ingestion->store_failed && time_monotonic() - ingestion->noted_at > HEARTBEAT)
        ingestion->store_failed = !note_polls(ingestion);
    return !ingestion->store_failed;
}

static bool tick(void *context)
{
    struct ingestion *ingestion = context;
    if (!ingestion->store_failed)
        ingestion->store_failed =
            !store_commit_after(ingestion->selection.store, BATCH_AGE, ingestion->error);
    return !ingestion->store_failed;
}

static void start_pipeline(struct ingestion *ingestion)
{
    struct pipeline_options options = ingestion->selection.options->pipeline;
    options.is_wanted = is_wanted;
    options.context = ingestion;
    ingestion->pipeline = pipeline_new(ingestion->http, &options);
}

static bool read_listing(struct ingestion *ingestion)
{
    size_t total = ingestion->listing->entries.count;
    GUARD(checkpointer_stop)
    struct store *helped = total >= MANY_INPUTS ? checkpointer_start(ingestion->selection.store) : NULL;
    ingestion->taken = 0;
    ingestion->store_failed = false;
    if (total) /* a new build's binaries arrive with its first core */
        pipeline_rescan(ingestion->pipeline);
    if (!reading_run(ingestion->selection.options, ingestion->pipeline,
                     &(struct feed){total, input_at, take, tick, ingestion}))
        pipeline_free(TAKE(ingestion->pipeline));
    ingestion->tally->left += (int64_t)(total - ingestion->taken);
    return !ingestion->store_failed && store_commit(ingestion->selection.store, ingestion->error);
}

static bool run_round(struct ingestion *ingestion, const text_list *sources)
{
    struct selection *selection = &ingestion->selection;
    struct source_listing *listing = ingestion->listing;
    if (!ingestion->pipeline)
        start_pipeline(ingestion);
    listing_make(listing, sources);
    if (stop_requested())
        return true;
    tally_failures(ingestion->tally, selection->options, &listing->failures);
    if (!ledger_note_listing(selection->store, &listing->listed, &listing->failures, ingestion->error) ||
        !note_polls(ingestion) || !store_commit(selection->store, ingestion->error) ||
        !selection_narrow(selection, listing, ingestion->tally, ingestion->error))
        return false;
    if (selection->most_bytes)
        selection_survey(selection, listing, ingestion->tally, NULL, NULL);
    return read_listing(ingestion);
}

bool ingestion_round(struct ingestion *ingestion, const text_list *sources, struct ingest_tally *tally,
                     struct error *error)
{
    GUARD(listing_release)
    struct source_listing listing = {ingestion->http,
                                     .spool_limit = ingestion->selection.options->spool_limit};
    uint64_t fetched = http_bytes_received(ingestion->http);
    ingestion->listing = &listing;
    ingestion->tally = tally;
    ingestion->error = error;
    bool stored = run_round(ingestion, sources);
    store_rollback(ingestion->selection.store);
    ingestion->listing = NULL;
    ingestion->selection.again = false;
    tally->bytes_fetched += (int64_t)(http_bytes_received(ingestion->http) - fetched);
    return stored;
}

bool ingest_dry_run(const struct selection *selection, const text_list *sources, struct ingest_tally *tally,
                    void (*show)(void *context, const struct prospect *prospect), void *context,
                    struct error *error)
{
    GUARD(http_free) struct http *http = http_new(selection->options->http);
    GUARD(listing_release)
    struct source_listing listing = {http, .spool_limit = selection->options->spool_limit};
    listing_make(&listing, sources);
    tally_failures(tally, selection->options, &listing.failures);
    if (!selection_narrow(selection, &listing, tally, error))
        return false;
    selection_survey(selection, &listing, tally, show, context);
    return true;
}
