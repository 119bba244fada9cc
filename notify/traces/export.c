#include "notify/traces/export.h"

#include "base/backoff.h"
#include "base/stop.h"
#include "notify/traces/batch.h"

enum { MOST_RETRIES = 4 };

static bool flush(struct span_batch *batch, struct export_counts *counts, struct error *error)
{
    struct backoff backoff = BACKOFF_WAITING;
    while (batch->spans) {
        struct posting posting = span_batch_post(batch, NULL, NULL);
        if (posting.outcome == POST_TAKEN) {
            counts->sent += batch->spans - posting.rejected;
            counts->rejected += posting.rejected;
            span_batch_release(batch);
        } else if (posting.outcome == POST_REFUSED || backoff.failures == MOST_RETRIES ||
                   !stop_or_sleep(backoff_next(&backoff, posting.retry_after))) {
            return failure(error, "%s", posting.error.message);
        }
    }
    return true;
}

bool traces_export(struct store *store, struct query *crashes, struct export_counts *counts,
                   struct error *error)
{
    *counts = (struct export_counts){0};
    if (!collector_is_named())
        return failure(error, "no collector is named, or traces are switched off; set "
                              "OTEL_EXPORTER_OTLP_ENDPOINT, as in http://localhost:4318");
    GUARD(collector_free) struct collector *collector = collector_new(error);
    GUARD(span_batch_release) struct span_batch batch = {collector};
    if (!collector)
        return false;
    while (query_next(crashes)) {
        int64_t before = batch.spans;
        if (!span_batch_add(&batch, store, column_integer(crashes, 0), error))
            return false;
        counts->timeless += batch.spans == before;
        if (span_batch_is_full(&batch) && !flush(&batch, counts, error))
            return false;
    }
    return query_finish(crashes, error) && flush(&batch, counts, error);
}
