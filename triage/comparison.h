/* Two releases side by side: which clusters are new, which are gone, and their rates. */
#pragma once

#include "epidemiology/table/members.h"
#include "record/json.h"

struct comparison_request {
    const char *old, *new;
    size_t from, count; /* which to list among the clusters of each change, largest first */
};

/* Compares some crashes, such as a filter's, and gives the object that docs/releases.md describes. NULL on
 * failure, and then `is_unknown` says whether a name was at fault. */
json_t *releases_compare(struct store *store, const struct crash_table *table, const member_list *members,
                         struct comparison_request request, bool *is_unknown, struct error *error);
/* How many clusters such an object counts but does not list. */
size_t comparison_unlisted(const json_t *comparison);
