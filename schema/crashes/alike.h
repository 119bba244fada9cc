/* For crashes_settle: moving many crashes at the cost of a few. Of crashes that are alike in all that merges,
 * splits and decisions see, the first is placed as any crash is, and shows where the others go. The last is
 * placed so too, for what happens when a cluster is left empty. Those between are moved in a few statements.
 */
#pragma once

#include "base/map.h"
#include "schema/query.h"

struct alike_crashes {
    int64_t cluster;     /* that they are in */
    number_list crashes; /* in their order */
};
typedef VECTOR(struct alike_crashes) alike_list;
void alike_list_release(alike_list *sets);
#define alike_list_release_guard alike_list_release

/* Sorts crashes into sets, in the order of their first crashes. A merge looks only at signatures, so stacks
 * count only `for_split`. */
MUST_CHECK bool alike_sort(struct store *store, const number_list *crashes, bool for_split, alike_list *sets,
                           struct error *error);
/* Moves all but the first and the last to where the first has gone, in the same transaction. */
MUST_CHECK bool alike_follow(struct store *store, const struct alike_crashes *set, bool for_split,
                             struct error *error);
