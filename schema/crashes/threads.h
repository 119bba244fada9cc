/* The stored groups of a crash's threads. */
#pragma once

#include "schema/query.h"

/* With `replaces`, the crash may have groups already. */
MUST_CHECK bool threads_write(struct store *store, int64_t crash, const struct record *record, bool replaces,
                              struct error *error);
MUST_CHECK bool threads_load(struct store *store, int64_t crash, struct record *record, struct error *error);
