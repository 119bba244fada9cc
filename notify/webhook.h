/* Tells a Slack-compatible webhook of new, regressed and spiking clusters, and of newly suspect hosts. */
#pragma once

#include "base/vector.h"
#include "triage/notices.h"

struct webhook {
    const char *url;     /* a credential: it appears in no message and is not stored */
    const char *website; /* where users reach the service, for links; may be NULL */
    /* Between rounds. */
    VECTOR(struct notice_attempt) unrecorded; /* what the store could not be told; they are not made again */
    struct error problem;                     /* of the last post, or "" */
};
void webhook_release(struct webhook *webhook);

MUST_CHECK bool webhook_check(const struct webhook *webhook, struct error *error);

/* Looks for news, and posts what is due. Call it every second or so, outside a transaction, on a thread that
 * may wait: a post takes up to 10 s, without the write lock. With nothing to do it costs a few reads. Hosts
 * come from the snapshot as it stands. False, with words for the log, if the store or the last post failed;
 * later calls try again, with a growing pause. */
MUST_CHECK bool webhook_round(struct store *store, struct webhook *webhook, struct error *error);
