/* Crashes that an older analyzer stored lack facts that today's signatures rest on: which functions never
 * return, and the conditions of some failed checks. Their cores are gone, but those facts belong to the code.
 * So what a newer record shows of a function is given to them, and they join its cluster before it does. */
#pragma once

#include "base/map.h"
#include "rules/ruleset.h"
#include "schema/store.h"

/* Call it inside the transaction that is about to store `record`, which is classified. `done` remembers what
 * has been looked for; release it when a transaction is rolled back. */
MUST_CHECK bool revise_older_crashes(struct store *store, struct ruleset *ruleset, struct record *record,
                                     struct map *done, struct error *error);
