/* Classifying all stored crashes again, while other writers go on.
 *
 * 1. judge.c finds what the new rules make of each crash, without the write lock.
 * 2. place.c applies the merges and splits to that, on private copies of their tables.
 * 3. If more than a few crashes change, stage.c and aliases.c write drafts of the tables in short
 * transactions.
 * 4. These steps are repeated for the crashes that were stored or changed meanwhile, the last time with the
 * lock.
 * 5. In that transaction the drafts take their tables' places, or else the few rows are written to the tables
 * themselves. Then carry.c brings the decisions and trails along.
 *
 * Until it commits, readers and writers see only the old judgements. */
#pragma once

#include "base/system/parallel.h"
#include "schema/crashes/crashes.h"

struct rejudging {
    /* Judges with the same rules, one for each thread. */
    struct judge judges[WIDEST_PARALLEL];
    size_t threads;
    /* Whether the first one's results can depend on a field of the record, or on `labels`. */
    bool (*reads)(void *context, const char *field);
};

struct reclassification {
    int64_t crashes, changed;
};

/* Call it in a job (store_begin_job), outside a transaction. It leaves the last transaction open, for the
 * caller to note the new rules in. After the commit, or a rollback, call drafts_drop. */
MUST_CHECK bool crashes_rejudge(struct store *store, const struct rejudging *rejudging,
                                struct reclassification *counts, struct error *error);
