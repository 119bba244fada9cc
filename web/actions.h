/* What a page and the API can both be asked to do, so that both refuse it in the same words and with the same
 * HTTP status. Each returns 0, or else sets the error and returns 400 for what makes no sense, 404 for what
 * does not exist, 500 for a fault of the service, or 503 if it is busy. */
#pragma once

#include "triage/triage.h"
#include "web/inquiry.h"

/* By the id or its start; a cluster also by a former id. */
MUST_CHECK int action_find_cluster(struct store *store, const char *id, int64_t *number, struct error *error);
MUST_CHECK int action_find_crash(struct store *store, const char *id, int64_t *number, struct error *error);
MUST_CHECK int action_find_host(struct store *store, const char *name, struct error *error);

struct host_mark {
    const char *host, *word, *note; /* as inventory_mark takes them */
    int64_t time;
};

/* These two commit. */
MUST_CHECK int action_decide(struct store *store, const char *cluster_id, const struct decision *decision,
                             struct error *error);
MUST_CHECK int action_mark(struct store *store, const struct host_mark *mark, struct error *error);

/* Appends the answer to a user's SQL. */
MUST_CHECK int action_inquire(struct inquirer *inquirer, const struct inquiry *inquiry, struct buffer *answer,
                              struct error *error);
