/* A host's rows, for the files of this folder alone. Samples that follow the stored ones wait in
 * sample_fresh, since merging them into their hour rewrites it. */
#pragma once

#include "schema/history/history.h"
#include "schema/samples/samples.h"

/* A row of sample_host. */
struct sampled_host {
    struct series_table *table;
    const char *name;
    int64_t number, first, last;
    int64_t fresh_first, fresh_last, fresh_samples, fresh_points;
};

/* Runs a statement of schema/samples/samples.sql. */
#define samples_query(store, name, ...) \
    query_start(store, schema_assets, "samples/samples.sql:" name, __VA_ARGS__)

/* Fills in the row of `host->name`, which is added if it is new. The next two keep it up to date. */
MUST_CHECK bool host_open(struct sampled_host *host, struct error *error);
/* Stores a settled history that lies within one hour. */
MUST_CHECK bool host_add(struct sampled_host *host, const struct history *history,
                         struct sample_counts *counts, struct error *error);
/* Merges the fresh samples into their hours. */
MUST_CHECK bool host_flush(struct sampled_host *host, struct error *error);

/* errors.c. Whether a history has hardware errors that sample_error lacks. */
MUST_CHECK bool errors_are_new(const struct sampled_host *host, const struct history *history, bool *are_new,
                               struct error *error);
/* Rewrites sample_error from the history of a whole hour. */
MUST_CHECK bool errors_record(const struct sampled_host *host, const struct history *history,
                              struct error *error);

/* inventory.c. Keeps host_life in step with a sample's description of its host. */
MUST_CHECK bool inventory_hear(struct store *store, const struct sample *sample, struct error *error);
