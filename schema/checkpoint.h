/* Keeps the write-ahead log short. It starts over only when a writer finds all of it copied into the
 * database, and no reader still needs it. A commit that finds it long copies it, and waits for the disk
 * twice. */
#pragma once

#include "schema/store.h"

/* Has a thread do that copying several times a second, so that this store's commits find little left to wait
 * for. It is only a help, and may fail to start. Calls may nest. It gives the store, for a guard. */
struct store *checkpointer_start(struct store *store);
void checkpointer_stop(struct store *store);
DEFINE_GUARD(struct store *, checkpointer_stop)

/* Copies the whole log and cuts it to nothing, since it still holds the pages that a deletion has
 * overwritten. It waits up to a minute for readers, and lets other writers in meanwhile. Call it outside a
 * transaction. */
MUST_CHECK bool checkpoint_and_truncate(struct store *store, struct error *error);

/* The rest is for store.c. */

void log_watch(struct store *store);
/* Call it in each write transaction. A commit after the log has started over cuts the file back while it has
 * the lock, at about a second a gigabyte. This limits how much it may cut. */
MUST_CHECK bool log_limit_cut(struct store *store, struct error *error);
/* Call it between the transactions of a batch. Writers that take turns without a pause would otherwise never
 * let the log start over. */
void log_restart_if_long(struct store *store);
