/* `analyze`: the records of some cores, in order, with no store. */
#pragma once

#include "ingest/runs/reading.h"

/* Either function may end the run with false. */
struct analysis_viewer {
    /* Called once, while the first core is being analyzed, for what `show` will need. */
    bool (*prepare)(void *context);
    /* Gets each record, not yet classified. */
    bool (*show)(void *context, struct record *record);
    void *context;
};

/* A source that holds no core is a failure. True if nothing failed. */
bool analyze_sources(const struct reading_options *options, const text_list *sources,
                     struct analysis_viewer viewer);
