/* The releases that crashes are of. schema/crashes/releases.h says where a crash's comes from. Version
 * numbers are in their own order, after any other names, which are in the order in which they first crashed.
 */
#pragma once

#include "epidemiology/table/members.h"
#include "record/json.h"

/* All these give NULL on failure. */

/* Newest first: [{release}, ...]. */
json_t *release_names(struct store *store, struct error *error);

/* Those of a cluster's crashes, oldest first: [{release, crashes, hosts, first_seen, last_seen}, ...]. */
json_t *releases_of_cluster(struct store *store, const struct crash_table *table, const member_list *members,
                            struct error *error);

/* The numbers of the names of a cluster's oldest and newest release; 0 if it has none. */
struct release_span {
    uint32_t first, last;
};
/* By cluster. */
const struct release_span *release_spans(struct arena *arena, struct store *store,
                                         const struct crash_table *table, struct error *error);

/* Those of some crashes, newest first: [{release, program (that of most of them), crashes, hosts, clusters,
 * new_clusters (those of which no earlier release had a crash), first_seen, last_seen}, ...]. */
json_t *releases_of(struct store *store, const struct crash_table *table, const member_list *members,
                    struct error *error);

MUST_CHECK bool release_check(const char *release, struct error *error);
/* Says which release some builds are of. It takes turns with other writers, and commits. A build that is of
 * another release already stays so, unless `replace`. Gives those: [{build_id, release}, ...]. */
json_t *release_name_builds(struct store *store, const char *release, const text_list *build_ids,
                            bool replace, struct error *error);
