/* For crash_put: keeps triage decisions in step with the crashes. triage/ makes and reads them. */
#pragma once

#include "schema/store.h"

/* After a crash's row is written, with `origin` its cluster before that, or 0 if it is new. It may regress
 * its cluster, bring its old cluster's decision along, or reopen a cluster whose decision was not about it.
 */
MUST_CHECK bool decisions_follow(struct store *store, int64_t crash, int64_t origin, int64_t cluster,
                                 struct error *error);
