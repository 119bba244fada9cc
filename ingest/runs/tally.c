#include "ingest/runs/tally.h"

#include "ingest/symbols/wants.h"

void tally_failures(struct ingest_tally *tally, const struct reading_options *options,
                    const failure_list *failures)
{
    tally->failures += (int64_t)failures->count;
    FOR_EACH (failure, failures)
        options->failed(failure);
}

void tally_result(struct ingest_tally *tally, const struct reading_options *options,
                  const struct result *result)
{
    tally->seen += result->unwanted;
    tally->passed_over += !result->unwanted && !result->findings.count && !result->failures.count;
    tally->unmatched += result->findings.count && result->input->unmatched;
    tally_failures(tally, options, &result->failures);
}

void tally_put(struct ingest_tally *tally, const struct record *record, const struct put_result *put)
{
    tally->added += put->outcome == PUT_ADDED;
    tally->improved += put->outcome == PUT_IMPROVED;
    tally->unchanged += put->outcome == PUT_UNCHANGED;
    tally->deleted += put->outcome == PUT_DELETED;
    tally->new_clusters += put->new_cluster;
    tally->lacking_symbols += record_lacks_names(record);
}
