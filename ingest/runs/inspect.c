#include "ingest/runs/inspect.h"

struct specimen_inspection {
    const struct buffer *specimen;
    struct record *record;
    struct error *error;
};

static struct input *input_at(void *context, UNUSED size_t index)
{
    const struct specimen_inspection *inspection = context;
    struct input *input = input_new("specimen");
    input->version.size = known((int64_t)inspection->specimen->size);
    input_add_piece(input, 0, inspection->specimen->data, inspection->specimen->size);
    return input;
}

static bool take(void *context, struct result *result)
{
    struct specimen_inspection *inspection = context;
    if (result->findings.count)
        inspection->record = TAKE(result->findings.items->record);
    else if (result->failures.count)
        error_set(inspection->error, "the specimen cannot be read: %s", result->failures.items->reason);
    return true;
}

struct record *inspect_specimen(const struct reading_options *options, const struct buffer *specimen,
                                struct error *error)
{
    struct specimen_inspection inspection = {specimen, .error = error};
    struct reading_options own = *options;
    own.progress = NULL;
    own.pipeline.jobs = 1;
    own.pipeline.child.specimens = false;
    own.pipeline.child.analyzer.variables = true;
    error_set(error, "the specimen was not read");
    GUARD(http_free) struct http *http = http_new(own.http);
    GUARD(pipeline_free) struct pipeline *pipeline = pipeline_new(http, &own.pipeline);
    reading_run(&own, pipeline, &(struct feed){1, input_at, take, NULL, &inspection});
    return inspection.record;
}
