/* Questions that the snapshot does not hold the answer to. Each reads the whole population. */
#pragma once

#include "epidemiology/table/filter.h"
#include "record/json.h"
#include "schema/store.h"

/* The cohort of snapshot.h for the crashes that meet a condition on the view `crashes`, with also `where`,
 * `split` (words, or null), and its commonest `labels`, `clusters` and `top_hosts`, which are slices. NULL on
 * failure. */
json_t *study_cohort(struct store *store, const char *where, struct window window, struct error *error);

/* The crashes that pass a filter, counted by one key, largest first: an array of {KEY: value, crashes, share,
 * hosts, clusters, labels: {label: crashes}, first_seen, last_seen, hourly_price}. The key is "label",
 * "symbol", "host", "cpu", "cpu_model", "program", "build_id" or a key of the crashes' or the inventory's
 * labels. A symbol's slice also has `split`, and a host's has `verdict`. NULL on failure. */
json_t *study_slices(struct store *store, const char *key, const struct crash_filter *filter,
                     struct error *error);
