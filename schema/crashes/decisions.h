/* For crash_put: keeps triage decisions in step with the crashes. triage/ makes and reads them. */
#pragma once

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

/* Gives a cluster that has no decision that of `origin`, and tests none of its crashes. */
MUST_CHECK bool decision_copy(struct store *store, int64_t origin, int64_t cluster, struct error *error);
