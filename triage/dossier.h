/* All that triage knows of one cluster beyond its decision, for `show` and the API. */
#pragma once

#include "epidemiology/table/table.h"
#include "record/json.h"
#include "schema/store.h"

/* Adds first_release, last_release, releases (releases.h), merged, split_from, other_parts (regroup.h),
 * duplicates (duplicates.h), revision and trail (trail.h). */
MUST_CHECK bool cluster_annotate(struct store *store, const struct crash_table *table, int64_t cluster,
                                 json_t *object, struct error *error);
