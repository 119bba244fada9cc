#include "ingest/runs/reanalyze.h"

#include "ingest/specimen.h"
#include "ingest/store/specimens.h"
#include "ingest/symbols/symbol_store.h"
#include "schema/user_sql.h"

#include <unistd.h>

struct reanalysis {
    const struct reading_options *options;
    struct store *store;
    struct classifier *classifier;
    struct ingest_tally *tally;
    struct error *error;
    number_list crashes;
    size_t taken;
    bool store_failed;
};

static bool choose(struct reanalysis *run, const char *condition)
{
    struct query query;
    if (!condition)
        query = query_start(run->store, ingest_assets, "store/specimens.sql:all");
    else if (!user_cohort_start(run->store, condition, &query, NULL, run->error))
        return failure_within(run->error, "--where");
    return query_numbers(query, &run->crashes, run->error);
}

static struct input *input_at(void *context, size_t index)
{
    struct reanalysis *run = context;
    GUARD(buffer_release) struct buffer specimen = {.limit = 2 * SPECIMEN_MOST_BYTES};
    if ((run->store_failed = !specimen_load(run->store, run->crashes.items[index], &specimen, run->error)))
        return NULL;
    struct input *input = input_new("specimen");
    input->version.size = known((int64_t)specimen.size);
    input_add_piece(input, 0, specimen.data, specimen.size);
    return input;
}

static bool store_result(struct reanalysis *run, int64_t crash, struct result *result)
{
    GUARD(record_free) struct record *stored = crash_load(run->store, crash, run->error);
    if (!stored)
        return false;
    FOR_EACH (failure, &result->failures)
        failure->source = arena_format(&result->arena, "the specimen of %s", stored->id);
    tally_result(run->tally, run->options, result);
    FOR_EACH (finding, &result->findings) {
        struct put_result put;
        finding->record->id = record_text(finding->record, stored->id);
        record_inherit_copy(finding->record, stored);
        if (!classifier_put(run->classifier, finding->record, PUT_MERGE, &put, run->error))
            return false;
        tally_put(run->tally, finding->record, &put);
    }
    return true;
}

static bool take(void *context, struct result *result)
{
    struct reanalysis *run = context;
    return !(run->store_failed = !store_result(run, run->crashes.items[run->taken++], result));
}

static bool tick(void *context)
{
    struct reanalysis *run = context;
    return !(run->store_failed = !store_commit_after(run->store, BATCH_AGE, run->error));
}

bool reanalyze(const struct reading_options *options, struct store *store, struct classifier *classifier,
               const char *condition, struct ingest_tally *tally, struct error *error)
{
    struct reanalysis run = {options, store, classifier, tally, error};
    struct pipeline_options ordered = options->pipeline;
    ordered.in_order = true;
    GUARD(arena_release) struct arena arena = {0};
    const char *symbol_store = symbol_store_beside(&arena, store_path(store));
    /* A service's database holds uploads, which must not make this machine open the paths that they name. */
    if (!access(symbol_store, F_OK)) {
        ordered.child.analyzer.symbol_store = symbol_store;
        ordered.child.analyzer.foreign = true;
    }
    GUARD(http_free) struct http *http = http_new(options->http);
    GUARD(pipeline_free) struct pipeline *pipeline = pipeline_new(http, &ordered);
    if (!(run.store_failed = !choose(&run, condition)))
        reading_run(options, pipeline, &(struct feed){run.crashes.count, input_at, take, tick, &run});
    tally->left = (int64_t)(run.crashes.count - run.taken);
    vector_release(&run.crashes);
    return !run.store_failed && store_commit(store, error);
}

bool reanalyze_outdated(const struct reading_options *options, struct store *store,
                        struct classifier *classifier, struct ingest_tally *tally, struct error *error)
{
    int64_t is_outdated;
    if (!query_number(query_start(store, ingest_assets, "store/specimens.sql:outdated"), &is_outdated, error))
        return false;
    if (!is_outdated)
        return true;
    GUARD(free) char *condition = sql_named(ingest_assets, "store/specimens.sql:deliberate");
    if (!reanalyze(options, store, classifier, condition, tally, error))
        return false;
    if (tally->left)
        return true;
    return store_begin(store, error) &&
           store_run(store, ingest_assets, "store/specimens.sql:renewed", error) &&
           store_commit(store, error);
}
