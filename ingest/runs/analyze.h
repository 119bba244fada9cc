/* `analyze`: the records of some cores, in order, with no store. */
#pragma once

#include "ingest/runs/reading.h"

/* `show` gets each record, not yet classified, and may end the run with false. A source that holds no core is
 * a failure. True if nothing failed. */
bool analyze_sources(const struct reading_options *options, const text_list *sources,
                     bool (*show)(void *context, struct record *record), void *context);
