/* The index of the distinct texts that each cluster's crashes have. It is brought up to date apart from
 * storing them, so that bulk ingest pays nothing for it. */
#pragma once

#include "schema/query.h"

/* Where a text is from, the most telling first. These values are in the file, so new ones go at the end. */
enum match_kind {
    MATCH_SIGNATURE,
    MATCH_MESSAGE,
    MATCH_EXCEPTION,
    MATCH_CULPRIT,
    MATCH_FUNCTION,
    MATCH_SOURCE,
    MATCH_NOTE, /* this and the next are not indexed, but read where they are */
    MATCH_TICKET,
    MATCH_LABEL,
    MATCH_TAG,
    MATCH_SIGNAL,
    MATCH_PROGRAM,
    MATCH_MODULE,
    MATCH_BUILD_ID,
    MATCH_RELEASE,
    MATCH_LABELS,
    MATCH_KINDS
};
extern const char *const MATCH_NAMES[MATCH_KINDS];

/* Reads the crashes that are new or have changed, in short transactions, until none is left or the program is
 * asked to stop. Call it outside a transaction. */
MUST_CHECK bool search_index_update(struct store *store, struct error *error);
/* About how many crashes that would read. */
MUST_CHECK bool search_index_lag(struct store *store, int64_t *crashes, struct error *error);
/* Removes every trace of the texts that no crash has any more. Call it outside a transaction. */
MUST_CHECK bool search_index_sweep(struct store *store, struct error *error);
