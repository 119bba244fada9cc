/* The news that a team should hear once, and the queue that holds it until it is told. Only a crash that
 * arrived outside a back-fill, and within a day of its own time, makes news. */
#pragma once

#include "record/json.h"
#include "schema/store.h"

/* Queues what has become news since the last call. It takes the write lock only if there may be some. */
MUST_CHECK bool notices_gather(struct store *store, struct error *error);

/* The oldest notice that is due and whose number is not in the array `passed_over`, or JSON null; NULL on
 * failure. number, attempts, kind ("new", "regressed", "spike" or "suspect"), time, and for a host: host,
 * cpu, reasons, next_step; for a cluster: cluster_id, signature, ticket, program, host (of the crash that
 * made the news), crash_id; for a new one also: doubt (triage/doubt.h), if there is one; for a spike also:
 * crashes (in the last hour), usual. */
json_t *notice_due(struct store *store, const json_t *passed_over, struct error *error);

struct notice_attempt {
    int64_t number;       /* of the notice */
    int64_t attempts;     /* so far */
    int64_t retry_at;     /* 0 for never */
    struct error problem; /* "" if it was delivered */
};
/* Records it, and commits. */
MUST_CHECK bool notice_attempted(struct store *store, const struct notice_attempt *attempt,
                                 struct error *error);
