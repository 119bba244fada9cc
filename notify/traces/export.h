/* `export --otlp`: the spans of crashes that are stored already. */
#pragma once

#include "schema/query.h"

struct export_counts {
    int64_t sent;
    int64_t rejected; /* by the collector, from requests that it took */
    int64_t timeless; /* crashes with no time, which get no span */
};

/* Sends the crashes whose numbers the query gives, and finishes it. It stops at the first request that
 * fails for good, and fails if the environment names no collector. */
MUST_CHECK bool traces_export(struct store *store, struct query *crashes, struct export_counts *counts,
                              struct error *error);
