/* What every run over sources shares: its options, and the loop that drives a pipeline. */
#pragma once

#include "ingest/pipeline.h"
#include "ingest/sources/listing.h"

struct reading_options {
    struct arena arena;
    struct pipeline_options pipeline;
    struct http_options http;
    struct facts flags;
    text_list path_patterns;
    uint64_t spool_limit;
    /* For the user. Either may be called often; `progress` may be NULL. */
    void (*failed)(const struct failure *failure);
    void (*progress)(size_t done, size_t total);
};
void reading_options_release(struct reading_options *options);
#define reading_options_release_guard reading_options_release

/* An entry as an input, with the facts of the path patterns and the flags. */
struct input *reading_input(const struct reading_options *options, const struct source_listing *listing,
                            const struct source_entry *entry);

struct feed {
    size_t total;
    /* The input with this index, from 0. NULL ends the run. */
    struct input *(*input)(void *context, size_t index);
    /* False ends the run. */
    bool (*take)(void *context, struct result *result);
    /* Called between the results, and while there are none; may be NULL. False ends the run. */
    bool (*tick)(void *context);
    void *context;
    /* Called once, when the first inputs are under way; may be NULL. False ends the run. */
    bool (*begun)(void *context);
};

/* Returns when every input has given its result (true), or the feed or a stop has ended the run. */
bool reading_run(const struct reading_options *options, struct pipeline *pipeline, const struct feed *feed);
