/* The pages as files in a folder. */
#pragma once

#include "schema/store.h"
#include "web/live.h"

struct report {
    const char *folder;
    struct website_options options;
    size_t
        most_listed; /* clusters, hosts and crashes that get a page for their rank; findings can add more */
    size_t written, removed;
};

/* Writes the pages, and removes those of an earlier report that are no longer wanted. A file that a report
 * did not write is never removed or replaced: if one is in the way, nothing is written. */
MUST_CHECK bool report_write(struct store *store, struct report *report, struct error *error);
