/* What a team decides about a cluster. It is open, resolved or ignored; a resolved one that recurs in a newer
 * build turns regressed by itself. Decisions follow the crashes when their signatures change. */
#pragma once

#include "schema/crashes/states.h"
#include "schema/query.h"
#include "triage/trail.h"

enum { TRIAGE_MOST_NOTE = 4096, TRIAGE_MOST_TICKET = 1024, RELEASE_MOST_BYTES = 200 };

/* NULL leaves a part as it is, and "" clears it. */
struct decision {
    bool sets_state;
    enum cluster_state state;
    const char *note;
    const char *ticket;  /* an http(s) URL, or a name such as OPS-123: only the first may become a link */
    const char *release; /* that a resolved cluster is resolved in */
};

/* Sets the state by its name, unless that is NULL. */
MUST_CHECK bool decision_set_state(struct decision *decision, const char *name, struct error *error);
/* Whether it is the user's fault that a decision would be refused. */
MUST_CHECK bool decision_check(const struct decision *decision, struct error *error);
/* Makes it of all the clusters, which are from cluster_find, or of none. It commits. */
MUST_CHECK enum change_outcome triage_decide(struct store *store, const number_list *clusters,
                                             const struct decision *decision, const struct change *change,
                                             struct error *error);

/* What has been decided about a cluster. Any text may be NULL. */
struct cluster_triage {
    enum cluster_state state;
    struct maybe since;
    const char *note, *ticket, *resolved_in;
    const char *reason;       /* a sentence, if no user set the state */
    const char *regressed_by; /* a crash's id */
};

/* The texts are in the arena. */
MUST_CHECK bool triage_read(struct store *store, int64_t cluster, struct arena *arena,
                            struct cluster_triage *triage, struct error *error);
/* The same for output: {cluster_id, state, note, ticket, resolved_in, state_since, state_reason,
 * regressed_by}. NULL on failure. */
json_t *triage_of(struct store *store, int64_t cluster, struct error *error);
/* Adds state, note and ticket to an object whose "id" is a cluster's. */
MUST_CHECK bool triage_annotate(struct store *store, json_t *cluster, struct error *error);

/* The rest is for merging and undoing. A saved decision is an object with the columns of its row. */
json_t *decision_save(struct store *store, int64_t cluster, struct error *error);
MUST_CHECK bool decision_restore(struct store *store, int64_t cluster, const json_t *saved,
                                 struct error *error);
/* Copies all but the note and the ticket. */
void decision_take_state(json_t *saved, const json_t *from);
