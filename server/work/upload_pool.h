/* The thread that drives the child pool for uploaded cores. Children end with the thread that started them,
 * so a connection's thread cannot. */
#pragma once

#include "ingest/runs/reading.h"

struct upload_pool;
/* The options must outlive it. */
struct upload_pool *upload_pool_start(const struct reading_options *options, struct error *error);
/* Abandons the work, and turns away whoever waits or comes later. Both take NULL. */
void upload_pool_stop(struct upload_pool *upload_pool);
void upload_pool_free(struct upload_pool *upload_pool);

/* Takes the input, and waits for its result. NULL once the upload pool is stopped. */
struct result *upload_pool_analyze(struct upload_pool *upload_pool, struct input *input);
/* Inputs from now on are analyzed with the symbols that have arrived. */
void upload_pool_rescan(struct upload_pool *upload_pool);
/* How many inputs wait, or are being analyzed. */
size_t upload_pool_backlog(struct upload_pool *upload_pool);
