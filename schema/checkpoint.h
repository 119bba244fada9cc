/* The write-ahead log. SQLite copies it into the database when it has grown long, and the commit that finds
 * it so waits for the disk twice. */
#pragma once

#include "schema/store.h"

/* A thread that does that copying several times a second, so that a busy writer's commits find little left to
 * wait for. It is only a help: if it cannot start, the result is NULL, and SQLite copies as it always does.
 */
struct checkpointer;
struct checkpointer *checkpointer_start(const struct store *store);
/* A commit of this store then never copies a long log itself, such as one that a large command has left. The
 * store must not commit once the thread has been stopped. */
void checkpointer_spare(struct checkpointer *copier, struct store *store);
void checkpointer_stop(struct checkpointer *copier);
DEFINE_GUARD(struct checkpointer *, checkpointer_stop)

/* Copies the whole log and cuts it to nothing, since it still holds the pages that a deletion has
 * overwritten. It waits up to a minute for readers, and lets other writers in meanwhile. Call it outside a
 * transaction. */
MUST_CHECK bool checkpoint_and_truncate(struct store *store, struct error *error);
