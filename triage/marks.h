/* What has been done about a faulty host. After a mark, its earlier crashes are no evidence against it. */
#pragma once

#include "triage/trail.h"

/* Whether the inventory, a crash, a mark or a sample names this host or physical host. */
MUST_CHECK bool inventory_knows(struct store *store, const char *host, bool *is_known, struct error *error);

/* Refuses a word that is not "drained", "repaired" or "none", or is NULL, and a note that is too long. */
MUST_CHECK bool mark_check(const char *word, const char *note, struct error *error);

/* Marks a host that the store knows; "none" removes its marks. `note` may be NULL. It commits. */
MUST_CHECK enum change_outcome inventory_mark(struct store *store, const char *host, const char *word,
                                              int64_t time, const char *note, const struct change *change,
                                              struct error *error);
