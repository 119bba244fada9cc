/* Records in the store. A crash's `number` is its row, in order of arrival; it never changes, and 0 is none.
 * To store a record, use rules/classifier.h, which supplies the rules. */
#pragma once

#include "record/record.h"
#include "schema/store.h"

enum put_mode {
    PUT_MERGE,    /* a stored copy keeps whatever it knows better; see merge.h */
    PUT_BACKFILL, /* the same, for a crash that is no news: the webhook keeps quiet about it */
    PUT_REPLACE,  /* for a record that was loaded and then corrected */
    PUT_REVISE,   /* the same, where the correction is due to an upgrade, and so is no news */
};

struct put_result {
    /* A crash that the user has deleted is not stored again, and its numbers are 0. */
    enum { PUT_ADDED, PUT_IMPROVED, PUT_UNCHANGED, PUT_DELETED } outcome;
    int64_t crash, cluster; /* their numbers */
    bool new_cluster;       /* an added crash is the first with its signature */
    bool new_analysis;      /* the stored stack and features are now this copy's: it is new, or better */
};

enum { SPLIT_MOST_FUNCTIONS = 16 };

struct judge {
    /* Sets a record's label, tags, signature and symbol. */
    bool (*classify)(void *context, struct record *record, struct error *error);
    void *context;
    /* A classified record's signature with up to `more` further functions. Only a split needs it. */
    const char *(*lengthen)(void *context, struct record *record, size_t more);
    /* A record that these rules have classified already, which need not be done again if it is new. */
    const struct record *classified;
};

/* Stores a record, which must have an id, inside the caller's transaction. `record` is left as it is stored:
 * merged, then classified, with the signature of its cluster. Pointers into it from before the call are void.
 */
MUST_CHECK bool crash_put(struct store *store, struct record *record, enum put_mode mode, struct judge judge,
                          struct put_result *result, struct error *error);

/* The number of the crash with exactly this id, or 0. */
MUST_CHECK bool crash_find(struct store *store, const char *id, int64_t *number, struct error *error);
/* The same, or else of the only crash whose id starts so. A prefix of several is an error, and the only
 * one that leaves `number` not 0. */
MUST_CHECK bool crash_find_prefix(struct store *store, const char *prefix, int64_t *number,
                                  struct error *error);
/* Moves `number` to the next crash, from 0 to the first, and from the last to 0. */
MUST_CHECK bool crash_next(struct store *store, int64_t *number, struct error *error);

/* A new record, with its label, tags, signature and symbol. */
struct record *crash_load(struct store *store, int64_t number, struct error *error);
/* Without the registers, the red zone and the problems, which no rule can read. */
struct record *crash_load_for_rules(struct store *store, int64_t number, struct error *error);
/* Appends the frames of a `crash.stack`, with their text in `arena`. */
MUST_CHECK bool stack_load(struct store *store, int64_t stack, struct arena *arena, frame_list *frames,
                           struct error *error);
