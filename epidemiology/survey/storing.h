/* Stores results as the snapshot. Both functions take results that are begun, and finish them. Call them
 * outside a transaction. */
#pragma once

#include "epidemiology/survey/results.h"

/* What a snapshot was computed from, and how. */
struct snapshot_stamp {
    int64_t changes; /* as store_changes gives it */
    int method;
};

/* Writes them beside the stored snapshot, taking turns with other writers, and then makes them the snapshot
 * in one step. It keeps a stored one that is as recent. */
MUST_CHECK bool results_publish(struct store *store, struct results *results, struct snapshot_stamp stamp,
                                struct error *error);
/* Writes them into temporary tables of the same names, which this store alone sees. It takes no lock. */
MUST_CHECK bool results_keep_privately(struct store *store, struct results *results,
                                       struct snapshot_stamp stamp, struct error *error);
