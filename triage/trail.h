/* The dated trail of each cluster and host, and what all changes that people make have in common: who makes
 * one, what they had seen, and how it ends. */
#pragma once

#include "record/json.h"
#include "schema/store.h"

/* One of the two is set. A cluster is a number from cluster_find. */
struct subject {
    int64_t cluster;
    const char *host;
};

enum { AUTHOR_MOST_BYTES = 100 };

struct change {
    const char *author; /* NULL or "" if no name was given */
    /* The last entry of the trail that they have seen. If it is known, a change to a subject that has a later
     * one is refused as stale. */
    struct maybe revision;
};

/* The last three set the error, and change nothing. */
enum change_outcome {
    CHANGE_MADE,
    CHANGE_REPEATED, /* it was made a moment ago, as by the first of two clicks */
    CHANGE_NEEDLESS, /* all was so already */
    CHANGE_REFUSED,  /* it makes no sense */
    CHANGE_STALE,
    CHANGE_FAILED, /* a fault of the store */
};

static inline bool change_succeeded(enum change_outcome outcome)
{
    return outcome < CHANGE_REFUSED;
}

/* The newest `most` entries after number `after`, newest first:
 * [{number, time, kind, author, summary, facts, undone, can_undo}, ...]. NULL on failure. */
json_t *trail_of(struct store *store, struct subject subject, int64_t after, int64_t most,
                 struct error *error);
enum { TRAIL_MOST_SHOWN = 200 };
/* Adds the subject's `revision` and `trail` to an object. */
MUST_CHECK bool trail_annotate(struct store *store, struct subject subject, json_t *object,
                               struct error *error);
/* The number of the subject's last entry that is not a notice; of anything's last, for an empty subject. */
MUST_CHECK bool trail_revision(struct store *store, struct subject subject, int64_t *revision,
                               struct error *error);

/* The rest is for the files that make changes. The other kinds of entry are written by triggers. */

enum trail_kind { TRAIL_DECISION, TRAIL_MERGE, TRAIL_SPLIT, TRAIL_MARK, TRAIL_UNDO };
const char *trail_kind_name(enum trail_kind kind);

struct trail_entry {
    enum trail_kind kind;
    struct subject subject;
    const char *author, *summary;
    const json_t *facts;  /* the values that were set */
    const json_t *before; /* what undoing it puts back */
    int64_t undoes;
};
/* Inside the change's transaction. `number` may be NULL. */
MUST_CHECK bool trail_add(struct store *store, const struct trail_entry *entry, int64_t *number,
                          struct error *error);

/* Refuses a text that is not UTF-8 or has more than `most` bytes. NULL is fine. */
MUST_CHECK bool change_check_text(const char *what, const char *text, size_t most, struct error *error);
/* Checks the author's name, and takes the write lock. CHANGE_MADE means that the change may go on. */
MUST_CHECK enum change_outcome change_begin(struct store *store, const struct change *change,
                                            struct error *error);
/* CHANGE_MADE if nothing has happened to the entry's subject since the change's revision, and CHANGE_REPEATED
 * if the last thing was an entry of this kind and with these facts; NULL facts are like any. Else
 * CHANGE_STALE, with an error that says what happened. */
MUST_CHECK enum change_outcome change_check_revision(struct store *store, const struct change *change,
                                                     const struct trail_entry *entry, struct error *error);
/* Commits a change that was made, and rolls back any other. */
MUST_CHECK enum change_outcome change_finish(struct store *store, enum change_outcome outcome,
                                             struct error *error);

/* For `return change_refuse(error, "...");`. */
#define change_refuse(...) (error_set(__VA_ARGS__), CHANGE_REFUSED)
