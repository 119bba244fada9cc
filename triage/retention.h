/* Removing what is stored. Each commits its work, and overwrites what it frees. */
#pragma once

#include "schema/store.h"

/* Drops the specimens of crashes before a time. The crashes and all counts stay. */
MUST_CHECK bool prune_specimens(struct store *store, int64_t before, bool dry_run, int64_t *count,
                                struct error *error);

struct deletion {
    const char *where; /* a condition on the view `crashes` */
    bool dry_run;
    bool allow_again; /* keep no note of their ids, so that they can be stored again */
};

/* Removes crashes with their specimens, counts, and every text that no other crash uses. If it is cut
 * short, the next call finishes the wiping. */
MUST_CHECK bool delete_crashes(struct store *store, const struct deletion *deletion, int64_t *count,
                               struct error *error);
