/* Storing what came of one input, whether it was read here or uploaded: its crashes, their specimens, the
 * samples in its sidecar, and its row in the ledger. */
#pragma once

#include "ingest/input.h"
#include "rules/classifier.h"

struct parcel {
    struct result *result;
    bool backfill;         /* its crashes are no news */
    struct maybe stamp;    /* what the ledger is to keep; unknown for an input that it need not remember */
    uint64_t contents;     /* without a stamp: a hash that tells it from other inputs of its name; or 0 */
    struct maybe since;    /* older crashes are left out */
    struct maybe left_out; /* the time of the newest one that was */
};

struct stored_finding {
    const struct finding *finding;
    struct put_result put;
    const char *former_host; /* if this has moved a stored crash to another; it holds during the call */
    bool quota_full;         /* no more specimens of such crashes are wanted */
};

struct parcel_target {
    struct store *store;
    struct classifier *classifier;
    bool keeps_specimens;
    /* Called for each crash as soon as it is stored. */
    bool (*stored)(void *context, const struct stored_finding *stored, struct error *error);
    void *context;
};

/* Within a transaction. It updates `left_out`. */
MUST_CHECK bool parcel_store(const struct parcel_target *target, struct parcel *parcel, struct error *error);
