/* Merging clusters that are one bug, and splitting one that is several. schema/crashes/groupings.h keeps both
 * in force, and undo.h takes them back. Each commits. */
#pragma once

#include "rules/ruleset.h"
#include "schema/crashes/groupings.h"
#include "triage/trail.h"

enum { MERGE_MOST_CLUSTERS = 200, SPLIT_ALL_CRASHES = -1 };

/* `target` keeps its id and its state, unless one of the others has regressed. It gains their notes and
 * tickets. */
MUST_CHECK enum change_outcome triage_merge(struct store *store, int64_t target, const number_list *others,
                                            const struct change *change, struct error *error);

/* Adds that many functions to the signature; for 0, the fewest that divide the cluster. Each part keeps the
 * decision. */
MUST_CHECK enum change_outcome triage_split(struct store *store, int64_t cluster, int64_t functions,
                                            const struct change *change, struct error *error);

/* Refuses a live cluster that is merged, and names the change to undo first. */
MUST_CHECK enum change_outcome split_check(struct store *store, int64_t cluster, struct error *error);

/* What a split would give, from the cluster's newest `most_crashes`: {functions, parts: [{signature,
 * crashes}, ...]}, largest first. With fewer than two parts it divides nothing. NULL on failure. */
json_t *split_preview(struct store *store, struct ruleset *ruleset, int64_t cluster, int64_t functions,
                      int64_t most_crashes, struct error *error);

/* How a live cluster came about: {merged: [{id, signature, crashes}, ...], split_from: {id, signature} or
 * null, other_parts: [{id, signature, crashes}, ...]}. NULL on failure. */
json_t *grouping_of(struct store *store, int64_t cluster, struct error *error);

/* The rest is for merge.c, split.c and undo.c. */

/* As change_begin, after it has seen to it that the crashes are classified by this program's rules. */
MUST_CHECK enum change_outcome regroup_begin(struct store *store, const struct change *change,
                                             struct error *error);
/* Moves the crashes of these signatures to where they now belong. */
MUST_CHECK bool regroup_settle(struct store *store, struct unsettled *unsettled, struct error *error);
/* Removes the grouping of an entry and moves its crashes back. */
struct undoing;
MUST_CHECK bool regroup_remove(const struct undoing *undoing, struct error *error);
