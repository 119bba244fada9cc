#include "ingest/runs/reading.h"

#include "base/stop.h"
#include "record/facts/pattern.h"

void reading_options_release(struct reading_options *options)
{
    vector_release(&options->pipeline.child.analyzer.symbols);
    vector_release(&options->pipeline.fetcher.patterns);
    vector_release(&options->path_patterns);
    facts_release(&options->flags);
    arena_release(&options->arena);
}

struct input *reading_input(const struct reading_options *options, const struct source_listing *listing,
                            const struct source_entry *entry)
{
    struct input *input = listing_input(listing, entry);
    input->unmatched =
        options->path_patterns.count &&
        !patterns_match(&options->path_patterns, entry_path(&input->arena, entry), &input->facts);
    facts_append(&input->facts, &options->flags);
    return input;
}

static bool fill(struct pipeline *pipeline, const struct feed *feed, size_t *submitted)
{
    while (*submitted < feed->total && pipeline_has_room(pipeline)) {
        struct input *input = feed->input(feed->context, (*submitted)++);
        if (!input)
            return false;
        pipeline_submit(pipeline, input);
    }
    return true;
}

bool reading_run(const struct reading_options *options, struct pipeline *pipeline, const struct feed *feed)
{
    size_t submitted = 0;
    if (feed->begun) {
        if (!fill(pipeline, feed, &submitted))
            return false;
        pipeline_flush(pipeline);
        if (!feed->begun(feed->context))
            return false;
    }
    for (size_t done = 0; done < feed->total;) {
        if (!fill(pipeline, feed, &submitted))
            return false;
        pipeline_step(pipeline);
        for (struct result *each; (each = pipeline_take(pipeline)); done++) {
            GUARD(result_free) struct result *result = each;
            if (!feed->take(feed->context, result))
                return false;
        }
        if (options->progress)
            options->progress(done, feed->total);
        if (stop_requested() || (feed->tick && !feed->tick(feed->context)))
            return false;
    }
    return true;
}
