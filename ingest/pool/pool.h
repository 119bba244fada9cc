/* The child processes, seen from the parent. They are started as the work needs them, and again after they
 * die. Each has a queue of jobs, and reports on the oldest. They end with the thread that started them. */
#pragma once

#include "ingest/pool/protocol.h"

#include <poll.h>

enum { POOL_MOST_CHILDREN = 256 };

struct pool_events {
    /* `job` is what pool_offer was given. False if the message makes no sense: that ends the child. */
    bool (*message)(void *job, struct message *message);
    /* The job's child is gone. `cause` is NULL for a job that had not begun. */
    void (*lost)(void *job, const char *cause, bool timed_out);
};

struct pool;
/* A child is ended once it has been silent on a job for `time_limit`, waits for an answer aside. The options
 * must outlive the pool. */
struct pool *pool_new(size_t children, int64_t time_limit, const struct child_options *options,
                      struct pool_events events);
void pool_free(struct pool *pool);

/* How many jobs its queues hold together. */
size_t pool_capacity(const struct pool *pool);
/* Starts one child ahead of its first job, so that it loads while the caller does something else. */
void pool_warm(struct pool *pool);
/* With no job left, lets the children begin to end. Only pool_free may follow. */
void pool_dismiss(struct pool *pool);

enum offer { OFFER_TAKEN, OFFER_NO_ROOM, OFFER_FAILED };
/* A `lengthy` job goes only to an idle child, and nothing is queued behind it. */
enum offer pool_offer(struct pool *pool, void *job, const struct input *input, bool lengthy,
                      struct error *error);
/* Where to write the answer to a job's question; pool_answered sends it. */
struct buffer *pool_answer(struct pool *pool, const void *job, enum message_type type);
void pool_answered(struct pool *pool, const void *job);
/* Tell each running child that a quota key needs no more specimens, and to look again for symbols. */
void pool_note_full_quota(struct pool *pool, uint64_t key);
void pool_rescan(struct pool *pool);

/* Sends what it can, and fills in what to wait for: up to two descriptors a child. */
size_t pool_prepare_wait(struct pool *pool, struct pollfd *fds);
/* Whether every running child has work for a good while, so that their reports may be left to pile up. */
bool pool_is_stocked(const struct pool *pool);
/* Delivers the events. */
void pool_step(struct pool *pool);
