#include "notify/traces/batch.h"

#include "notify/traces/span.h"
#include "record/disclosure.h"
#include "schema/crashes/clusters.h"
#include "schema/crashes/crashes.h"

/* The specification's batch, and well under the size at which collectors refuse a request. */
enum { MOST_SPANS = 512 };
#define FULL_BYTES MIB

bool span_batch_add(struct span_batch *batch, struct store *store, int64_t crash, struct error *error)
{
    char cluster[CLUSTER_ID_SIZE];
    GUARD(record_free) struct record *record = crash_load(store, crash, error);
    if (!record || !cluster_id_of_crash(store, crash, cluster, error))
        return false;
    if (!record->time.known)
        return true;
    GUARD(arena_release) struct arena arena = {0};
    const struct record *shown = record_disclosed(&arena, record, DISCLOSE_EVIDENCE);
    GUARD(json_decref) json_t *span = span_of_crash(shown, cluster, collector_resource(batch->collector));
    GUARD(free) char *text = json_dumps(span, JSON_COMPACT);
    batch->body.limit = 128 * MIB; /* more than the largest record makes */
    return (text &&
            buffer_printf(&batch->body, "%s%s", batch->spans++ ? "," : "{\"resourceSpans\":[", text)) ||
           failure(error, "crash %s does not fit in a span", record->id);
}

bool span_batch_is_full(const struct span_batch *batch)
{
    return batch->spans >= MOST_SPANS || batch->body.size >= FULL_BYTES;
}

struct posting span_batch_post(struct span_batch *batch, bool (*goes_on)(void *context), void *context)
{
    size_t open = batch->body.size;
    buffer_append_text(&batch->body, "]}");
    struct posting posting =
        collector_post(batch->collector, batch->body.data, batch->body.size, goes_on, context);
    buffer_truncate(&batch->body, open);
    posting.rejected = MIN(posting.rejected, batch->spans);
    return posting;
}

void span_batch_release(struct span_batch *batch)
{
    buffer_release(&batch->body);
    batch->spans = 0;
}
