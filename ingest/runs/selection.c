#include "ingest/runs/selection.h"

#include "base/backoff.h"

/* A file this fresh is probably still being written; the next round of a watch will see. */
#define SETTLING_TIME (2 * SECOND)
/* What ranged reading is charged against --max-bytes. */
#define RANGED_BYTES MIB

static uint64_t stamp_texts(uint64_t stamp, const text_list *texts)
{
    FOR_EACH (text, texts)
        stamp = stamp_text(stamp, *text);
    return stamp;
}

uint64_t selection_stamp(const struct selection *selection, uint64_t stamp, bool lacked_symbols)
{
    const struct reading_options *options = selection->options;
    const struct pipeline_options *pipeline = &options->pipeline;
    stamp = stamp_texts(stamp_number(stamp, ANALYZER_VERSION), &options->path_patterns);
    FOR_EACH (fact, &options->flags.list)
        stamp = stamp_text(stamp_text(stamp, fact->key), fact->value);
    if (!lacked_symbols)
        return stamp;
    stamp = stamp_texts(stamp_texts(stamp, &pipeline->child.analyzer.symbols), &pipeline->fetcher.patterns);
    return stamp_text(stamp_text(stamp, pipeline->child.analyzer.sysroot), pipeline->fetcher.debuginfod);
}

static bool retry_is_due(const struct selection *selection, const struct ledger_entry *entry)
{
    struct backoff backoff = {selection->interval, HOUR, entry->attempts - 1};
    return entry->failed_at.value < selection->began ||
           (entry->transient && time_now() - entry->failed_at.value >= backoff_next(&backoff, 0));
}

bool selection_wants(const struct selection *selection, const struct ledger_entry *entry, uint64_t stamp)
{
    return !entry->present ||
           (entry->stamp != selection_stamp(selection, stamp, false) &&
            entry->stamp != selection_stamp(selection, stamp, true)) ||
           (entry->left_out.known &&
            (!selection->since.known || selection->since.value <= entry->left_out.value)) ||
           (entry->failed_at.known && retry_is_due(selection, entry));
}

bool selection_is_due(const struct selection *selection, const char *source, uint64_t stamp, bool *due,
                      struct error *error)
{
    struct ledger_entry entry = {0};
    if (stamp && selection->store && !selection->again &&
        !ledger_find(selection->store, source, &entry, error))
        return false;
    *due = selection_wants(selection, &entry, stamp);
    return true;
}

static bool is_settling(const struct selection *selection, const struct source_entry *entry)
{
    int64_t age = time_now() - entry->modified;
    return !entry->service && age >= 0 && age < MIN(selection->interval, SETTLING_TIME);
}

static bool is_recent(const struct selection *selection, const struct source_listing *listing,
                      struct source_entry *entry)
{
    GUARD(input_free) struct input *input = reading_input(selection->options, listing, entry);
    struct maybe time = facts_time(&input->facts);
    entry->time = time.known ? time.value : INT64_MAX;
    return !selection->since.known || entry->time >= selection->since.value;
}

static int newest_first(const void *first, const void *second)
{
    const struct source_entry *a = first, *b = second;
    return COMPARE(b->time, a->time) ?: strcmp(a->source, b->source);
}

bool selection_narrow(const struct selection *selection, struct source_listing *listing,
                      struct ingest_tally *tally, struct error *error)
{
    size_t kept = 0;
    if (selection->store && !store_begin_read(selection->store, error))
        return false;
    FOR_EACH (entry, &listing->entries) {
        bool due;
        if (!selection_is_due(selection, entry->source, entry->stamp, &due, error))
            return false;
        if (!due)
            tally->seen++;
        else if (!is_recent(selection, listing, entry))
            tally->too_old++;
        else if (!is_settling(selection, entry))
            listing->entries.items[kept++] = *entry;
    }
    listing->entries.count = kept;
    vector_sort(&listing->entries, newest_first);
    return !selection->store || store_commit(selection->store, error);
}

struct source_scan {
    const struct selection *selection;
    struct source_listing *listing;
    struct ingest_tally *tally;
    void (*show)(void *context, const struct prospect *prospect);
    void *context;
    size_t surveyed, kept;
    uint64_t bytes;
};

static struct input *survey_input(void *context, size_t index)
{
    struct source_scan *survey = context;
    return reading_input(survey->selection->options, survey->listing, &survey->listing->entries.items[index]);
}

static bool survey_is_wanted(void *context, const struct input *input)
{
    const struct source_scan *survey = context;
    struct error error; /* the reading itself will meet it again */
    bool due;
    return !selection_is_due(survey->selection, input->source, input->stamp, &due, &error) || due;
}

static bool survey_take(void *context, struct result *result)
{
    struct source_scan *survey = context;
    const struct selection *selection = survey->selection;
    struct prospect prospect = {result->findings.count ? result->findings.items[0].record : NULL,
                                result->form, result->input->version.size};
    uint64_t size = prospect.facts ? prospect.size.value : 0, most = selection->most_bytes ?: UINT64_MAX;
    prospect.streamed = form_is_streamed(result->form) || result->input->forwards_only ? size : 0;
    uint64_t cost = prospect.streamed ?: MIN(size, RANGED_BYTES);
    /* One that could never fit must not hold back all that are older. */
    if (cost <= most && cost > most - survey->bytes)
        return false;
    const struct source_entry *entry = &survey->listing->entries.items[survey->surveyed++];
    if (cost > most) {
        survey->tally->left++;
        return true;
    }
    survey->bytes += cost;
    survey->listing->entries.items[survey->kept++] = *entry;
    if (!survey->show)
        return true;
    tally_result(survey->tally, selection->options, result);
    if (prospect.facts && selection->since.known && prospect.facts->time.known &&
        prospect.facts->time.value < selection->since.value)
        survey->tally->too_old++;
    else if (prospect.facts)
        survey->show(survey->context, &prospect);
    return true;
}

void selection_survey(const struct selection *selection, struct source_listing *listing,
                      struct ingest_tally *tally,
                      void (*show)(void *context, const struct prospect *prospect), void *context)
{
    struct source_scan survey = {selection, listing, tally, show, context};
    struct pipeline_options options = selection->options->pipeline;
    options.child.survey = options.in_order = true;
    options.is_wanted = survey_is_wanted;
    options.context = &survey;
    GUARD(pipeline_free) struct pipeline *pipeline = pipeline_new(listing->http, &options);
    reading_run(selection->options, pipeline,
                &(struct feed){listing->entries.count, survey_input, survey_take, NULL, &survey});
    tally->left += (int64_t)(listing->entries.count - survey.surveyed);
    listing->entries.count = survey.kept;
}
