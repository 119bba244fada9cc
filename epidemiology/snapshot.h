/* The statistics of the whole population, kept in the store as of one moment. Its rows are the JSON that the
 * commands print under --json, and docs/epidemiology.md has every key. summary.h turns the overview and a
 * cohort into structs. A host has a row for each life of its name. */
#pragma once

#include "epidemiology/window.h"
#include "record/json.h"
#include "schema/store.h"

/* Computes the snapshot again if anything has changed since. That holds no lock, and storing the result
 * takes turns with other writers. If the file cannot be written, the result goes into temporary tables of the
 * same names, which this store alone sees, and so do its later results. Call it outside a transaction. */
MUST_CHECK bool snapshot_refresh(struct store *store, struct error *error);
/* The same for a snapshot that others are to read: it fails if the file cannot be written. */
MUST_CHECK bool snapshot_save(struct store *store, struct error *error);

/* Computes one of only the crashes within a window, or one in which CI's hosts count too, into the temporary
 * tables. */
MUST_CHECK bool snapshot_within(struct store *store, struct window window, bool with_ci, struct error *error);

/* The rest read the snapshot as it stands. Each gives a new reference, or NULL on failure. */

/* JSON null before the first refresh. */
json_t *snapshot_overview(struct store *store, struct error *error);
/* JSON null if there is none. */
json_t *snapshot_cluster(struct store *store, const char *id, struct error *error);
json_t *snapshot_label(struct store *store, const char *label, struct error *error);
/* An array of the name's lives, or else of the hosts on the physical host of that name, gravest first. */
json_t *snapshot_host(struct store *store, const char *name, struct error *error);

/* Takes one result, and borrows it. */
typedef void result_visitor(json_t *result, void *context);
/* The one that appends each to a JSON array. */
result_visitor collect_result;

/* The `most` largest cohorts of a kind ("cluster" or "label"), largest first. */
MUST_CHECK bool snapshot_each_cohort(struct store *store, const char *kind, size_t most,
                                     result_visitor *visit, void *context, struct error *error);
MUST_CHECK bool snapshot_count_cohorts(struct store *store, const char *kind, size_t *count,
                                       struct error *error);
/* Every host, gravest first. */
MUST_CHECK bool snapshot_each_host(struct store *store, result_visitor *visit, void *context,
                                   struct error *error);
