/* Merging clusters that are one bug, and splitting one that is several. schema/crashes/groupings.h keeps both
 * in force, and undo.h takes them back. Each commits.
 *
 * The change is written first, with a note of the task that remains. Then its crashes are moved, taking turns
 * with other writers. So a reader may see a large cluster while its crashes are leaving. */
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

/* Finishes the task of a process that was killed, if there is one. Call it outside a transaction. */
MUST_CHECK bool regroup_resume(struct store *store, struct error *error);

/* The rest is for merge.c, split.c and undo.c. */

/* Begins a job (store_begin_job), in which the crashes are classified by this program's rules. */
MUST_CHECK struct store *regroup_begin(struct store *store, struct error *error);
/* Adds the grouping of an entry, and moves its crashes: the merge of `clusters` into the first, or with
 * `more` functions, the split of that one. */
MUST_CHECK bool regroup_add(struct store *store, int64_t entry, const number_list *clusters, int64_t more,
                            struct error *error);
/* Removes the grouping of an entry and moves its crashes back. Then it gives `sides`, if any, to
 * merge_hand_back. */
struct undoing;
MUST_CHECK bool regroup_remove(const struct undoing *undoing, json_t *sides, struct error *error);
MUST_CHECK bool merge_hand_back(struct store *store, int64_t merge, const json_t *sides, struct error *error);
