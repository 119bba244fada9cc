/* Removing the names, frames and parts that no crash has any more. They are shared, and nothing counts their
 * users, so finding the unused ones reads every crash. That is done without the write lock, and only if
 * needed. */
#pragma once

#include "schema/query.h"

/* Call it before deleting these crashes. It notes that a sweep is due, unless it can tell quickly that other
 * crashes have all their texts. */
MUST_CHECK bool sweep_foresee(struct store *store, const number_list *crashes, struct error *error);
/* Also true after a deletion that was cut short. */
MUST_CHECK bool sweep_is_due(struct store *store, bool *is_due, struct error *error);
/* Sweeps the search index too. Call it in a job (store_begin_job), outside a transaction. It stays due until
 * sweep_finish is given the `edit` that it sets. */
MUST_CHECK bool sweep_texts(struct store *store, int64_t *edit, struct error *error);
MUST_CHECK bool sweep_finish(struct store *store, int64_t edit, struct error *error);
