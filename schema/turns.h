/* The queue for the write lock, for store.c. SQLite has none, so a writer that commits and begins again at
 * once would keep out one that polls.
 *
 * A waiting writer locks one byte of the write-ahead log, at an offset that is its time of arrival, and asks
 * for the write lock once no earlier byte is locked. The locks belong to an open file, so they work among
 * threads as among processes, and end with their holder. SQLite locks nothing in that file, and keeps it
 * while any connection is open. A database in memory has no log and needs no queue. */
#pragma once

#include "base/common.h"

#include <sqlite3.h>

struct turns {
    int fd;         /* of the log; -1 until it is first needed */
    int64_t ticket; /* the locked byte; 0 when not in the queue */
};

/* Joins the queue, and returns at its head, or after a second. */
void turns_wait(struct turns *turns, sqlite3 *db);
void turns_leave(struct turns *turns);
/* Whether anyone is in the queue. */
bool turns_wanted(const struct turns *turns);

/* The lock of store_begin_job. False if another holds it. */
bool turns_try_job(struct turns *turns, sqlite3 *db);
void turns_end_job(struct turns *turns);

void turns_close(struct turns *turns);
