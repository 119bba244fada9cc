/* The thread that drives the worker pool for uploaded cores. Workers end with the thread that started them,
 * so a connection's thread cannot. */
#pragma once

#include "ingest/runs/reading.h"

struct analyst;
/* The options must outlive it. */
struct analyst *analyst_start(const struct reading_options *options, struct error *error);
/* Abandons the work, and turns away whoever waits or comes later. Both take NULL. */
void analyst_stop(struct analyst *analyst);
void analyst_free(struct analyst *analyst);

/* Takes the input, and waits for its result. NULL once the analyst is stopped. */
struct result *analyst_analyze(struct analyst *analyst, struct input *input);
/* Inputs from now on are analyzed with the symbols that have arrived. */
void analyst_rescan(struct analyst *analyst);
/* How many inputs wait, or are being analyzed. */
size_t analyst_backlog(struct analyst *analyst);
