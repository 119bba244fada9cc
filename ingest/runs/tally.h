/* What a run that stores crashes has done. */
#pragma once

#include "base/time.h"
#include "ingest/runs/reading.h"
#include "rules/classifier.h"

/* How long a transaction gathers crashes. It bounds what a kill makes the next run read again, and how long
 * another writer waits. */
#define BATCH_AGE (SECOND / 10)

struct ingest_tally {
    /* Crashes. */
    int64_t added, improved, unchanged;
    int64_t deleted; /* by the user, and so not stored again */
    int64_t moved;   /* stored ones, to another host */
    int64_t new_clusters;
    int64_t lacking_symbols;
    /* Inputs. */
    int64_t seen;        /* read by an earlier run */
    int64_t passed_over; /* with no core in them */
    int64_t too_old;     /* for --since */
    int64_t left;        /* for a later run, by --max-bytes or a stop */
    int64_t unmatched;   /* by any --path-pattern */
    int64_t failures;
    int64_t bytes_fetched;
};

/* Counts what became of the input, but for its crashes, and tells the user of its failures. */
void tally_result(struct ingest_tally *tally, const struct reading_options *options,
                  const struct result *result);
void tally_failures(struct ingest_tally *tally, const struct reading_options *options,
                    const failure_list *failures);
/* Counts a crash that has been stored. */
void tally_put(struct ingest_tally *tally, const struct record *record, const struct put_result *put);
