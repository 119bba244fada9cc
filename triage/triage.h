/* What a team decides about a cluster. It is open, resolved or ignored; a resolved one that recurs in a newer
 * build turns regressed by itself. Decisions follow the crashes when their signatures change. */
#pragma once

#include "record/json.h"
#include "schema/store.h"

enum { TRIAGE_MOST_NOTE = 4096, TRIAGE_MOST_TICKET = 1024 };

/* NULL leaves a part as it is, and "" clears the note or the ticket. */
struct decision {
    const char *state; /* "open", "resolved" or "ignored" */
    const char *note;
    const char *ticket; /* an http(s) URL, or a name such as OPS-123: only the first may become a link */
};

/* Whether it is the user's fault that a decision would be refused. */
MUST_CHECK bool decision_check(const struct decision *decision, struct error *error);
/* `cluster` is from cluster_find. Checks the decision, and commits it. */
MUST_CHECK bool triage_decide(struct store *store, int64_t cluster, const struct decision *decision,
                              struct error *error);

/* {cluster_id, state, note, ticket, state_since, state_reason (a sentence, if no user set the state),
 * regressed_by (a crash's id)}. NULL on failure. */
json_t *triage_of(struct store *store, int64_t cluster, struct error *error);
/* Adds state, note and ticket to an object whose "id" is a cluster's. */
MUST_CHECK bool triage_annotate(struct store *store, json_t *cluster, struct error *error);
