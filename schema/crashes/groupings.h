/* For crash_put: applies the merges and splits that people have made. triage/regroup.h makes them.
 *
 * A crash starts with the signature that the rules give it. Each split that applies makes that longer, and
 * then a merge may replace it with that of the cluster that the others were merged into.
 *
 * A merge or a split applies to the signatures that its own crashes have. So when rules or symbols change
 * those, it goes along, and when the rules are changed back, it lets go of whatever else they had brought in.
 * Merges that share a signature are one cluster. */
#pragma once

#include "schema/crashes/crashes.h"
#include "schema/query.h"

/* Signatures whose crashes may now belong in another cluster. */
struct unsettled {
    number_list merged, split;
};
void unsettled_release(struct unsettled *unsettled);
#define unsettled_release_guard unsettled_release

/* Gives a classified record the signature of its cluster. `crash` is 0 for a new one. `passed` gets the
 * signatures that it had on the way, or nothing if no merge or split applies. */
MUST_CHECK bool groupings_place(struct store *store, struct record *record, int64_t crash, struct judge judge,
                                number_list *passed, struct unsettled *unsettled, struct error *error);
/* After the crash's row is written. A new crash becomes one of the crashes of the groupings that placed it.
 */
MUST_CHECK bool groupings_note(struct store *store, int64_t crash, int64_t cluster, bool is_new,
                               const number_list *passed, struct error *error);

/* Empties `unsettled`, and appends the crashes that must be placed again. */
MUST_CHECK bool groupings_misplaced(struct store *store, struct unsettled *unsettled, number_list *crashes,
                                    struct error *error);
/* Places them, and any others that this unsettles in turn. It takes turns with other writers, so it may
 * commit. */
MUST_CHECK bool crashes_settle(struct store *store, struct unsettled *unsettled, struct judge judge,
                               struct error *error);
