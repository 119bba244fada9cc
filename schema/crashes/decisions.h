/* Keeps triage decisions in step with the crashes. triage/ makes and reads them. */
#pragma once

#include "base/vector.h"
#include "schema/store.h"

/* Why a crash's row was written. New rules are no news, so where a crash would regress a cluster that they
 * have moved it into, it only reopens it. */
enum move_cause { MOVED_BY_FACTS, MOVED_BY_RULES };

/* After a crash's row is written, with `origin` its cluster before that, or 0 if it is new. It may regress
 * its cluster, bring its old cluster's decision along, or reopen a cluster whose decision was not about it.
 */
MUST_CHECK bool decisions_follow(struct store *store, int64_t crash, int64_t origin, int64_t cluster,
                                 enum move_cause cause, struct error *error);

/* Makes a resolved or regressed cluster whichever of the two its own crashes show. */
MUST_CHECK bool decision_review(struct store *store, int64_t cluster, struct error *error);

/* The rest is for new rules, which move many crashes at once. Call them in this order, in one transaction,
 * once the crashes' rows are written. */

/* Keeps a copy of the decision of a cluster that crashes have left. Unless some `stay`, it then has none. */
MUST_CHECK bool decision_set_aside(struct store *store, int64_t cluster, bool stay, struct error *error);
/* Gives a cluster the copy of `origin`, which it joins to its own if it `is_decided`. */
MUST_CHECK bool decision_take_in(struct store *store, int64_t origin, int64_t cluster, bool is_decided,
                                 struct error *error);
MUST_CHECK bool decisions_drop_set_aside(struct store *store, struct error *error);

/* Crashes of one build, library and release that have come under a cluster's decision. */
struct newcomers {
    int64_t cluster, first, last;
    bool were_decided;
};
typedef VECTOR(struct newcomers) newcomer_list;
/* Reopens each cluster whose decision was not about them. */
MUST_CHECK bool decisions_test_newcomers(struct store *store, const newcomer_list *newcomers,
                                         struct error *error);
