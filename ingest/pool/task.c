#include "ingest/pool/task.h"

enum { MOST_RESTARTS = 2 };

struct pool_task *task_new(struct http *http, struct input *input)
{
    struct pool_task *task = NEW(struct pool_task);
    task->state = input->service ? TASK_FETCHING : TASK_READY;
    task->result = result_new(input);
    task->fetch = (struct fetch){http, input, .unlisted = !input->stamp};
    if (input->service)
        fetch_head(&task->fetch);
    return task;
}

void task_free(struct pool_task *task)
{
    fetch_release(&task->fetch);
    vector_release(&task->wishes);
    result_free(task->result);
    free(task);
}

void task_fail(struct pool_task *task, const char *reason, bool transient)
{
    fetch_release(&task->fetch);
    result_clear(task->result);
    result_add_failure(task->result, task->result->input->source, reason, transient);
    task->state = TASK_DONE;
}

void task_handle_fetch_fault(struct pool_task *task)
{
    const struct input *input = task->result->input;
    if (task->fetch.fault == FAULT_CHANGED && task->restarts++ < MOST_RESTARTS) {
        result_clear(task->result);
        fetch_head(&task->fetch);
        task->state = TASK_FETCHING;
        return;
    }
    if (task->fetch.fault == FAULT_MISSING && !input->named)
        error_prefix(&task->fetch.error, "it vanished after it was listed");
    task_fail(task, task->fetch.error.message, true);
}

static bool add_failure(struct pool_task *task, struct cursor *body)
{
    const char *source = take_text(body), *reason = take_text(body);
    if (source && reason)
        result_add_failure(task->result, source, reason, cursor_uleb(body));
    return source && reason;
}

static bool add_finding(struct pool_task *task, struct cursor *body)
{
    struct finding finding;
    take_finding(body, &task->result->arena, &finding);
    if (finding.record && task->result->input->names_only)
        record_add_problem(finding.record, "read without debug info, since the analyzer died or ran out of "
                                           "time with it; see --memory-limit and --time-limit");
    if (finding.record)
        *vector_add(&task->result->findings) = finding;
    return finding.record != NULL;
}

static bool start_ranges(struct pool_task *task, struct cursor *body)
{
    GUARD(vector_release) range_list ranges = {0};
    take_ranges(body, &ranges);
    if (body->failed || !task->result->input->service)
        return false;
    result_clear(task->result);
    fetch_ranges(&task->fetch, &ranges);
    task->state = TASK_FETCHING;
    return true;
}

static void finish(struct pool_task *task, struct cursor *body)
{
    task->result->form = cursor_uleb(body) % FORM_COUNT;
    task->state = TASK_DONE;
    fetch_release(&task->fetch);
    if (task->fetch.fault)
        task_handle_fetch_fault(task);
}

bool task_on_message(void *job, struct message *message)
{
    struct pool_task *task = job;
    struct cursor *body = &message->body;
    switch (message->type) {
    case MESSAGE_FINDING:
        return add_finding(task, body);
    case MESSAGE_FAILURE:
        return add_failure(task, body);
    case MESSAGE_RANGES:
        return start_ranges(task, body);
    case MESSAGE_FINISHED:
        finish(task, body);
        return true;
    case MESSAGE_READ:
        task->read_offset = cursor_uleb(body);
        task->state = TASK_AWAITING_BYTES;
        return task->result->input->service != NULL;
    case MESSAGE_SYMBOLS:
        task->wishes.count = 0;
        take_wishes(body, &task->result->arena, &task->wishes);
        task->state = TASK_AWAITING_SYMBOLS;
        return !body->failed;
    default:
        return message->type == MESSAGE_ALIVE;
    }
}

/* A death may be no fault of the input, so it is tried again in a fresh child. Then, or at once if it ran
 * out of time, it is tried without debug info, the likeliest thing to be too large or malformed. */
void task_on_lost(void *job, const char *cause, bool timed_out)
{
    struct pool_task *task = job;
    struct input *input = task->result->input;
    fetch_release(&task->fetch);
    result_clear(task->result);
    task->state = TASK_READY;
    if (cause && input->names_only)
        task_fail(task, cause, false);
    else if (cause)
        input->names_only = timed_out || ++task->deaths > 1;
}
