/* What `clusters`, `hosts` and `study` print. */
#pragma once

#include "cli/output/rows.h"
#include "epidemiology/cost.h"
#include "epidemiology/table/filter.h"

struct terminal_listing {
    struct crash_filter filter;
    struct prices prices; /* if given, they rank the rows */
    size_t limit;
    enum row_format format;
    bool only_marked; /* of hosts */
    bool with_ci;     /* CI's hosts get verdicts too */
};

/* `key` is one of epidemiology/study/slices.h, or NULL for the clusters themselves. */
MUST_CHECK bool list_clusters(struct store *store, const char *key, const struct terminal_listing *listing,
                              struct error *error);
MUST_CHECK bool list_hosts(struct store *store, const struct terminal_listing *listing, struct error *error);
/* The bare names of the suspects that are alive, or of their physical hosts. Past `most` of them it fails,
 * and prints none. */
MUST_CHECK bool list_suspects(struct store *store, bool physical, size_t most,
                              const struct terminal_listing *listing, struct error *error);
MUST_CHECK bool print_study(struct store *store, const char *where, const struct terminal_listing *listing,
                            struct error *error);
