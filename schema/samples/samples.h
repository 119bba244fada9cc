/* Keeping samples in the store, and thinning them. An hour of a host is one block (history/block.h). Beside
 * it lies its outline (history/rates.h). Thinning drops the block and leaves the outline. */
#pragma once

#include "base/time.h"
#include "schema/samples/sample.h"
#include "schema/store.h"

struct sample_counts {
    int64_t added;     /* at a time that the host did not have */
    int64_t repeated;  /* at one that it had: their metrics join the stored ones, and replace them */
    int64_t over_rate; /* not stored: the host's hour is full */
};
/* What one host may store in one hour. */
enum { HOUR_MOST_SAMPLES = 14400, HOUR_MOST_VALUES = 4000000 };

/* Stores samples of any hosts, in any order, and adds to `counts`, which may be NULL. Storing one again
 * changes nothing. Outside a transaction it begins one, and takes turns with other writers; the caller
 * commits, or rolls back after a failure. It marks a change only when it rewrites an hour or an inventory
 * row, so that agents do not keep the statistics stale. It fails if the store does, or if a sample does not
 * pass sample_check. */
MUST_CHECK bool samples_put(struct store *store, const struct sample *samples, size_t count,
                            struct sample_counts *counts, struct error *error);

/* The usual age at which to thin, and the resolution that is left. */
#define SAMPLES_FULL_FOR (7 * DAY)
#define THINNED_STEP (5 * MINUTE)

struct thinning {
    int64_t thin_before; /* older hours keep only THINNED_STEP, unless they lie around a crash of the host */
    int64_t drop_before; /* older hours go altogether, with the same exception; 0 keeps them all */
    bool dry_run;
    int64_t thinned, dropped, bytes; /* results: host-hours, and the bytes that they gave up */
};

/* Call it outside a transaction: it commits in short ones of its own. It is cheap when there is little to do.
 */
MUST_CHECK bool samples_thin(struct store *store, struct thinning *thinning, struct error *error);
