/* When each folder and bucket last answered, so that a dead source does not look like a quiet night. */
#pragma once

#include "record/json.h"
#include "schema/store.h"

/* The rows of the view `sources`, those in trouble first: [{source, status, last_good_poll, last_poll,
 * watched, problem}]. The status is "ok", "failing", or "silent" if its watch has stopped. NULL on failure.
 */
json_t *sources_health(struct store *store, struct error *error);

struct poll {
    const char *source;  /* without credentials */
    const char *problem; /* NULL if it answered */
    int64_t interval;    /* 0 unless it is watched */
};

/* A source that has never answered and is not watched is taken for a slip of the hand, and gets no row. This
 * and source_forget write inside the caller's transaction. */
MUST_CHECK bool source_polled(struct store *store, const struct poll *poll, struct error *error);
/* When a source first answered: an input that was modified by then is a back-fill, and a later one is news. A
 * NULL source is one file, named by the user, and always news. */
MUST_CHECK bool source_news_since(struct store *store, const char *source, int64_t *since,
                                  struct error *error);
MUST_CHECK bool source_is_backfill(struct store *store, const char *source, int64_t modified,
                                   bool *is_backfill, struct error *error);
/* An error if there is no such source. */
MUST_CHECK bool source_forget(struct store *store, const char *source, struct error *error);
