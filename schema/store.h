/* The database file: opening it, and transactions. A store is for one thread, and does not survive a fork.
 * schema/query.h runs SQL on it, and schema/crashes/ keeps records in it. */
#pragma once

#include "base/error.h"

struct store;

enum store_mode { STORE_EXISTING, STORE_CREATE };

/* Opens the file and brings its schema up to date. A file of another program or of a newer epicore is
 * refused untouched. A new file is for its owner alone. STORE_EXISTING opens a file that cannot be written
 * for reading, and store_begin then says why. A NULL path gives an empty store in memory. */
struct store *store_open(const char *path, enum store_mode mode, struct error *error);
/* For one of several readers. Its page cache is small, since the kernel caches the file for them all. */
struct store *store_open_reader(const char *path, struct error *error);
/* Rolls back an open transaction. */
void store_close(struct store *store);
DEFINE_GUARD(struct store *, store_close)

const char *store_path(const struct store *store);
/* Whether the file, and not a statement, has been at fault since the last call. */
bool store_write_failed(struct store *store);

/* Takes the write lock, waiting up to a minute for other writers, who get it in their order of arrival. Does
 * nothing if this store has it already. After any write fails, call store_rollback or store_close: never
 * commit. */
MUST_CHECK bool store_begin(struct store *store, struct error *error);
/* Holds one view of the file until store_commit or store_rollback, and blocks nobody. Do not write in it. */
MUST_CHECK bool store_begin_read(struct store *store, struct error *error);
/* Both do nothing outside a transaction. */
MUST_CHECK bool store_commit(struct store *store, struct error *error);
void store_rollback(struct store *store);
bool store_in_transaction(const struct store *store);

/* For batches: call store_begin before each unit of work and this after it. It commits once the transaction
 * is `age` microseconds old, or its turn is over. Call store_commit at the end, and before waiting for
 * anything slow. */
MUST_CHECK bool store_commit_after(struct store *store, int64_t age, struct error *error);

/* Whether the transaction is a tenth of a second old and another writer waits. It is cheap enough to ask
 * after each row. */
bool store_turn_is_over(struct store *store);
/* The short form for batches: call it before each unit of work, and store_commit at the end. */
MUST_CHECK bool store_take_turn(struct store *store, struct error *error);

/* Jobs that move or delete stored crashes over many transactions run one at a time. This waits for the one
 * that is running, so call it outside a transaction. It keeps no other writer waiting, and calls may nest. It
 * gives the store, for a guard; or NULL if the process is asked to stop. */
MUST_CHECK struct store *store_begin_job(struct store *store, struct error *error);
/* The same without waiting: NULL if another job is running. */
MUST_CHECK struct store *store_try_job(struct store *store);
void store_end_job(struct store *store);
DEFINE_GUARD(struct store *, store_end_job)

/* Lets the page cache grow to an eighth of the file, which holds its indexes, or to `least_cache` bytes. The
 * store also remembers more of what crashes share. */
MUST_CHECK bool store_expect_bulk(struct store *store, size_t least_cache, struct error *error);
MUST_CHECK bool store_end_bulk(struct store *store, struct error *error);
#define IMPORT_CACHE_BYTES (224 * MIB)
/* store_commit_after, with the age that suits such work. */
MUST_CHECK bool store_commit_bulk(struct store *store, struct error *error);

/* The change counter: a statistic that was computed at the same count is fresh. Storing a crash marks a
 * change; whoever writes another input of the statistics marks it, inside the transaction. */
MUST_CHECK bool store_mark_changed(struct store *store, struct error *error);
MUST_CHECK bool store_changes(struct store *store, int64_t *changes, struct error *error);

/* Rises whenever what this process remembers of the file may be wrong: after a rollback, and when
 * store_begin finds that another process has written. */
uint64_t store_epoch(const struct store *store);
