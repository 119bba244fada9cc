/* Two releases side by side: which clusters are new, which are gone, and their rates. docs/releases.md
 * explains the exposure. */
#pragma once

#include "epidemiology/table/members.h"
#include "record/json.h"

/* Of some crashes, such as a filter's.
 *   {basis ("inventory" or "estimate"), unit ("host-hour" or "hour"), old and new: {release, crashes,
 * exposure, rate}, ratio, interval, clusters: [{id, signature, state, change, old_crashes, new_crashes,
 * old_rate, new_rate, ratio, interval}, ...]} A rate is of crashes in 1,000 units. `change` is "new", "more",
 * "same", "fewer", "gone" or "not seen", and the clusters are in that order. NULL on failure, and then
 * `is_unknown` says whether a name was at fault. */
json_t *releases_compare(struct store *store, const struct crash_table *table, const member_list *members,
                         const char *old, const char *new, bool *is_unknown, struct error *error);
