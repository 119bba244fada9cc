/* The pages as files in a folder. */
#pragma once

#include "rules/epidemiology/cost.h"
#include "schema/store.h"

struct report {
    const char *folder;
    struct prices prices;
    size_t
        most_listed; /* clusters, and hosts, that get a page for their rank; findings can add as many again */
    size_t written, removed;
};

/* Writes the pages, and removes those of an earlier report that are no longer wanted. A file that a report
 * did not write is never removed or replaced: if one is in the way, nothing is written. */
MUST_CHECK bool report_write(struct store *store, struct report *report, struct error *error);
