/* Correcting where and when a stored crash happened, without reading or writing the rest of it. */
#pragma once

#include "record/facts/facts.h"
#include "schema/store.h"

/* The fields and lists of a record that facts can change. It ends with NULL. */
extern const char *const CIRCUMSTANCES[];

/* Does what facts_apply and crash_put would, if no rule tests any of CIRCUMSTANCES. Call it inside a
 * transaction. A crash that has been deleted counts as unchanged. */
MUST_CHECK bool crash_correct(struct store *store, int64_t number, const struct facts *facts, bool *changed,
                              struct error *error);
