/* Clusters that may be the same bug as one. They are only suggested: a person merges them. */
#pragma once

#include "epidemiology/table/table.h"
#include "record/json.h"
#include "rules/ruleset.h"
#include "schema/store.h"

/* At most five, the likeliest first: [{id, signature, crashes, state, kind, reason}, ...]. `kind` is
 * "renamed", "same-function" or "similar-stack", and `reason` a sentence. NULL on failure. */
json_t *likely_duplicates(struct store *store, const struct crash_table *table, struct ruleset *ruleset,
                          int64_t cluster, struct error *error);
