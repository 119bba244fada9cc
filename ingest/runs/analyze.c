#include "ingest/runs/analyze.h"

struct analysis {
    const struct reading_options *options;
    struct source_listing listing;
    struct analysis_viewer viewer;
    struct pipeline *pipeline;
    size_t taken, records, failures;
};

static void fail(struct analysis *analysis, const struct failure *failure)
{
    analysis->failures++;
    analysis->options->failed(failure);
}

static struct input *input_at(void *context, size_t index)
{
    struct analysis *analysis = context;
    return reading_input(analysis->options, &analysis->listing, &analysis->listing.entries.items[index]);
}

static bool prepare(void *context)
{
    struct analysis *analysis = context;
    return analysis->viewer.prepare(analysis->viewer.context);
}

static bool take(void *context, struct result *result)
{
    struct analysis *analysis = context;
    const char *why_none = form_is_streamed(result->form) ? "there is no core dump in it"
                           : result->form == FORM_BINARY ? "a binary, not a core dump; pass it with --symbols"
                           : result->input->version.size.value ? "not a core dump"
                                                               : "empty, not a core dump";
    if (++analysis->taken == analysis->listing.entries.count)
        pipeline_dismiss(analysis->pipeline);
    if (!result->findings.count && !result->failures.count && result->input->named)
        result_add_failure(result, result->input->source, why_none, false);
    FOR_EACH (finding, &result->findings) {
        analysis->records++;
        if (!analysis->viewer.show(analysis->viewer.context, finding->record))
            return false;
    }
    FOR_EACH (failure, &result->failures)
        fail(analysis, failure);
    return true;
}

bool analyze_sources(const struct reading_options *options, const text_list *sources,
                     struct analysis_viewer viewer)
{
    GUARD(http_free) struct http *http = http_new(options->http);
    struct analysis analysis = {
        options, {http, .names_objects = true, .spool_limit = options->spool_limit}, viewer};
    listing_make(&analysis.listing, sources);
    FOR_EACH (failure, &analysis.listing.failures)
        fail(&analysis, failure);

    struct pipeline_options ordered = options->pipeline;
    ordered.in_order = true;
    analysis.pipeline = pipeline_new(http, &ordered);
    struct feed feed = {analysis.listing.entries.count, input_at, take, .context = &analysis,
                        .begun = prepare};
    bool whole = reading_run(options, analysis.pipeline, &feed);
    pipeline_free(analysis.pipeline);
    if (whole && !analysis.records && !analysis.failures && analysis.listing.listed.count)
        fail(&analysis, &(struct failure){analysis.listing.listed.items[0], "there is no core dump in it"});
    listing_release(&analysis.listing);
    return whole && !analysis.failures;
}
