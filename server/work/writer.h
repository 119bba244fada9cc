/* The one connection through which uploads are written. Jobs that arrive while it is busy share the next
 * transaction, and its fsync. */
#pragma once

#include "rules/classifier.h"
#include "server/work/readers.h"

struct writer;
struct writer *writer_open(const char *database, struct error *error);
void writer_close(struct writer *writer);
/* For what an upload reads after it has written. Pages and queries never keep these busy. */
struct readers *writer_readers(struct writer *writer);

typedef bool write_job(struct store *store, struct classifier *classifier, void *context,
                       struct error *error);

/* Runs the job inside a transaction, on this thread or another, and returns once that is on disk. If a job
 * that shares the transaction fails, the job is run again, so it must start afresh each time. */
MUST_CHECK bool writer_run(struct writer *writer, write_job *job, void *context, struct error *error);

/* For a job that commits by itself. It runs once, on a connection of its own, so that uploads do not wait
 * for all of it. It returns 0 or an HTTP status,
 * which is passed on once its writes are on disk; 500 if they cannot be put there. */
typedef int lone_job(struct store *store, void *context, struct error *error);
MUST_CHECK int writer_run_alone(struct writer *writer, lone_job *job, void *context, struct error *error);
