/* What a page and the API can both be asked to do, so that both refuse it in the same words and with the same
 * HTTP status. Each returns 0, or else sets the error and returns 400 for what makes no sense, 404 for what
 * does not exist, 409 for a change that is stale, 500 for a fault of the service, or 503 if it is busy. */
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

/* One change that somebody asks for. */
struct action {
    struct store *store;
    struct change change;
    struct error *error;
    enum change_outcome outcome; /* set by each of the next five, which commit */
};

MUST_CHECK int action_decide(struct action *action, const text_list *cluster_ids,
                             const struct decision *decision);
MUST_CHECK int action_merge(struct action *action, const char *target_id, const text_list *other_ids);
MUST_CHECK int action_split(struct action *action, const char *cluster_id, int64_t functions);
MUST_CHECK int action_mark(struct action *action, const struct host_mark *mark);
/* One of `cluster_id` and `host` is NULL. */
MUST_CHECK int action_undo(struct action *action, const char *cluster_id, const char *host, int64_t entry);

/* Appends the answer to a user's SQL. */
MUST_CHECK int action_inquire(struct inquirer *inquirer, const struct inquiry *inquiry, struct buffer *answer,
                              struct error *error);
