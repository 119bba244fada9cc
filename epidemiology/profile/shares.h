/* CPU profiles. Bad hardware strikes code in proportion to its CPU time, and a bug does not, so a symbol's
 * share of crashes means most beside its share of cycles. */
#pragma once

#include "record/json.h"
#include "schema/store.h"

enum share_scope { SHARES_OF_ALL, SHARES_OF_CLUSTER, SHARES_OF_LABEL, SHARES_OF_HOST };
enum { MOST_SYMBOL_SHARES = 20 };

/* The commonest symbols among the crashes of a cluster (by id), a label or a host, as a new array of
 * {program, symbol, crashes, crash_share, cycle_share}; NULL on failure. Shares run from 0 to 1, within the
 * program: of these crashes, or for a cluster of all the program's. `cycle_share` is null if the program has
 * no profile. */
json_t *symbol_shares(struct store *store, enum share_scope scope, const char *key, struct error *error);
/* The same for crashes that the caller has counted: an array of [program, symbol, cpu_model, crashes], with
 * the numbers of the names, and 0 for none. */
json_t *symbol_shares_of(struct store *store, const json_t *counts, bool of_cluster, struct error *error);
