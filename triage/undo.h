/* Taking back an entry of the trail: the last decision or mark, or any merge or split. */
#pragma once

#include "triage/trail.h"

/* `entry` is 0 for the newest that can be undone. It commits. */
MUST_CHECK enum change_outcome triage_undo(struct store *store, struct subject subject, int64_t entry,
                                           const struct change *change, struct error *error);

/* For the files that undo each kind, inside the transaction. */
struct undoing {
    struct store *store;
    struct subject subject;
    int64_t number, undo; /* of the entry, and of the one that says that it is undone */
    const json_t *facts, *before;
};
MUST_CHECK enum change_outcome undo_decision(const struct undoing *undoing, struct error *error);
MUST_CHECK enum change_outcome undo_mark(const struct undoing *undoing, struct error *error);
MUST_CHECK enum change_outcome undo_merge(const struct undoing *undoing, struct error *error);
MUST_CHECK enum change_outcome undo_split(const struct undoing *undoing, struct error *error);
