/* One input in the pipeline: what it waits for, and what its child's messages and its fetches do to it. */
#pragma once

#include "ingest/pool/protocol.h"
#include "ingest/sources/fetch.h"

enum task_state {
    TASK_FETCHING,
    TASK_READY,
    TASK_WORKING,
    TASK_AWAITING_BYTES, /* these two while its child waits for an answer */
    TASK_AWAITING_SYMBOLS,
    TASK_DONE,
};

struct pool_task {
    enum task_state state;
    struct result *result;
    struct fetch fetch;
    int restarts, deaths;
    uint64_t read_offset;
    wish_list wishes;
};

/* Takes the input. A remote one starts to fetch its head. */
struct pool_task *task_new(struct http *http, struct input *input);
void task_free(struct pool_task *task);

/* Ends it with this one failure in place of whatever it had found. */
void task_fail(struct pool_task *task, const char *reason, bool transient);
/* After a fetch has failed: starts over if the object was replaced, or else fails. */
void task_handle_fetch_fault(struct pool_task *task);

/* For struct pool_events, with a task as the job. */
bool task_on_message(void *job, struct message *message);
void task_on_lost(void *job, const char *cause, bool timed_out);
