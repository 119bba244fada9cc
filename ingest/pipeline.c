#include "ingest/pipeline.h"

#include "base/time.h"
#include "ingest/pool/pool.h"
#include "ingest/sources/fetch.h"

enum { MOST_REMOTE = 64, MOST_RESTARTS = 2 };
/* A local file above this size may be a long stream, so nothing is queued behind it. */
#define LENGTHY_FILE_BYTES (4 * MIB)
#define LONGEST_WAIT (SECOND / 20)
#define NAP (10 * SECOND / 1000)

enum task_state {
    TASK_FETCHING,
    TASK_READY,
    TASK_WORKING,
    TASK_AWAITING_BYTES, /* these two while its worker waits for an answer */
    TASK_AWAITING_SYMBOLS,
    TASK_DONE,
};

struct task {
    enum task_state state;
    struct result *result;
    struct fetch fetch;
    int restarts, deaths;
    uint64_t read_offset;
    wish_list wishes;
};

struct pipeline {
    struct pipeline_options options;
    struct http *http;
    struct pool *pool;
    struct fetcher *fetcher;
    VECTOR(struct task *) tasks; /* oldest first */
    size_t remote;
};

static void task_free(struct task *task)
{
    fetch_release(&task->fetch);
    vector_release(&task->wishes);
    result_free(task->result);
    free(task);
}

static void task_fail(struct task *task, const char *reason, bool passing)
{
    fetch_release(&task->fetch);
    result_clear(task->result);
    result_add_failure(task->result, task->result->input->source, reason, passing);
    task->state = TASK_DONE;
}

/* An object that was replaced under us is read again from its start. */
static void handle_fetch_fault(struct task *task)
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

static bool take_failure(struct task *task, struct cursor *body)
{
    const char *source = take_text(body), *reason = take_text(body);
    if (source && reason)
        result_add_failure(task->result, source, reason, cursor_uleb(body));
    return source && reason;
}

static bool take_report(struct task *task, struct cursor *body)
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

static bool start_ranges(struct task *task, struct cursor *body)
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

static void finish(struct task *task, struct cursor *body)
{
    task->result->form = cursor_uleb(body) % FORM_COUNT;
    task->state = TASK_DONE;
    fetch_release(&task->fetch);
    if (task->fetch.fault)
        handle_fetch_fault(task);
}

static bool hear(void *job, struct message *message)
{
    struct task *task = job;
    struct cursor *body = &message->body;
    switch (message->type) {
    case MESSAGE_FINDING:
        return take_report(task, body);
    case MESSAGE_FAILURE:
        return take_failure(task, body);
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

/* A death may be no fault of the input, so it is tried again in a fresh worker. Then, or at once if it ran
 * out of time, it is tried without debug info, the likeliest thing to be too large or malformed. */
static void lose(void *job, const char *cause, bool timed_out)
{
    struct task *task = job;
    struct input *input = task->result->input;
    fetch_release(&task->fetch);
    result_clear(task->result);
    task->state = TASK_READY;
    if (cause && input->names_only)
        task_fail(task, cause, false);
    else if (cause)
        input->names_only = timed_out || ++task->deaths > 1;
}

struct pipeline *pipeline_new(struct http *http, const struct pipeline_options *options)
{
    struct pipeline *pipeline = NEW(struct pipeline);
    *pipeline =
        (struct pipeline){.options = *options, .http = http, .fetcher = fetcher_new(http, &options->fetcher)};
    struct worker_options *worker = &pipeline->options.worker;
    worker->tiers[TIER_PATTERNS] = options->fetcher.patterns.count > 0;
    worker->tiers[TIER_DEBUGINFOD] = options->fetcher.debuginfod != NULL;
    worker->cache = options->fetcher.cache;
    pipeline->pool = pool_new(options->jobs, options->time_limit, worker, (struct pool_events){hear, lose});
    pool_warm(pipeline->pool);
    return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    pool_free(pipeline->pool);
    FOR_EACH (task, &pipeline->tasks)
        task_free(*task);
    vector_release(&pipeline->tasks);
    fetcher_free(pipeline->fetcher);
    free(pipeline);
}

bool pipeline_has_room(const struct pipeline *pipeline)
{
    return pipeline->remote < MOST_REMOTE + pipeline->options.jobs &&
           pipeline->tasks.count < MOST_REMOTE + pool_capacity(pipeline->pool);
}

void pipeline_submit(struct pipeline *pipeline, struct input *input)
{
    struct task *task = *vector_add(&pipeline->tasks) = NEW(struct task);
    *task = (struct task){.state = input->service ? TASK_FETCHING : TASK_READY,
                          .result = result_new(input),
                          .fetch = {pipeline->http, input, .unlisted = !input->stamp}};
    if (input->service) {
        pipeline->remote++;
        fetch_head(&task->fetch);
    }
}

static void check_fetch(struct pipeline *pipeline, struct task *task)
{
    const struct pipeline_options *options = &pipeline->options;
    bool asks = task->fetch.unlisted && task->fetch.opening && !task->restarts && options->is_wanted;
    if (!fetch_finished(&task->fetch))
        return;
    task->state = TASK_READY;
    if (task->fetch.fault) {
        handle_fetch_fault(task);
    } else if (asks && !options->is_wanted(options->context, task->result->input)) {
        task->result->unwanted = true;
        task->state = TASK_DONE;
    }
}

static void answer_bytes(struct pipeline *pipeline, struct task *task)
{
    struct block bytes = {0};
    if (!task->fetch.fault && !fetch_stream(&task->fetch, task->read_offset, &bytes))
        return;
    put_block(pool_answer(pipeline->pool, task, MESSAGE_READ), bytes);
    pool_answered(pipeline->pool, task);
    if (bytes.size)
        fetch_stream_taken(&task->fetch);
    task->state = TASK_WORKING;
}

static void answer_symbols(struct pipeline *pipeline, struct task *task)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) text_list paths = {0};
    bool ended = true;
    FOR_EACH (wish, &task->wishes)
        ended &= fetcher_poll(pipeline->fetcher, wish, &arena, &paths);
    if (!ended)
        return;
    put_texts(pool_answer(pipeline->pool, task, MESSAGE_SYMBOLS), &paths);
    pool_answered(pipeline->pool, task);
    task->state = TASK_WORKING;
}

static bool is_lengthy(const struct pipeline *pipeline, const struct input *input)
{
    uint64_t size = input->version.size.value;
    if (pipeline->options.worker.survey)
        return false;
    if (!input->service)
        return size > LENGTHY_FILE_BYTES;
    return input->forwards_only ||
           (size > INPUT_SMALL_BYTES && form_is_streamed(form_of(input->pieces.items[0].bytes)));
}

/* False if the pool has no room for it. */
static bool hand_over(struct pipeline *pipeline, struct task *task)
{
    const struct input *input = task->result->input;
    struct error error;
    enum offer offer = pool_offer(pipeline->pool, task, input, is_lengthy(pipeline, input), &error);
    if (offer == OFFER_TAKEN)
        task->state = TASK_WORKING;
    else if (offer == OFFER_FAILED)
        task_fail(task, error.message, true);
    return offer != OFFER_NO_ROOM;
}

/* Whether a result can be taken. */
static bool advance(struct pipeline *pipeline)
{
    bool room = true, ready = false;
    FOR_EACH (each, &pipeline->tasks) {
        struct task *task = *each;
        if (task->state == TASK_FETCHING)
            check_fetch(pipeline, task);
        if (task->state == TASK_READY && room)
            room = hand_over(pipeline, task);
        else if (task->state == TASK_AWAITING_BYTES)
            answer_bytes(pipeline, task);
        else if (task->state == TASK_AWAITING_SYMBOLS)
            answer_symbols(pipeline, task);
        ready |= task->state == TASK_DONE && (!pipeline->options.in_order || each == pipeline->tasks.items);
    }
    return ready;
}

void pipeline_step(struct pipeline *pipeline)
{
    struct pollfd fds[2 * POOL_MOST_WORKERS];
    bool ready = advance(pipeline);
    size_t count = pool_prepare_wait(pipeline->pool, fds);
    /* Waking the parent for each report would cost a worker a tenth of its time. */
    if (pool_is_stocked(pipeline->pool))
        http_wait(pipeline->http, NULL, 0, ready ? 0 : NAP);
    else
        http_wait(pipeline->http, fds, count, ready ? 0 : LONGEST_WAIT);
    pool_step(pipeline->pool);
    fetcher_step(pipeline->fetcher);
    /* The workers get their next jobs before the caller turns to the results. */
    advance(pipeline);
    pool_prepare_wait(pipeline->pool, fds);
}

struct result *pipeline_take(struct pipeline *pipeline)
{
    struct task **tasks = pipeline->tasks.items;
    size_t reach = pipeline->options.in_order ? MIN(pipeline->tasks.count, 1) : pipeline->tasks.count;
    for (size_t i = 0; i < reach; i++) {
        if (tasks[i]->state != TASK_DONE)
            continue;
        struct result *result = TAKE(tasks[i]->result);
        pipeline->remote -= result->input->service != NULL;
        input_drop_bytes(result->input);
        task_free(tasks[i]);
        memmove(tasks + i, tasks + i + 1, (--pipeline->tasks.count - i) * sizeof *tasks);
        return result;
    }
    return NULL;
}

void pipeline_sate(struct pipeline *pipeline, uint64_t site)
{
    pool_sate(pipeline->pool, site);
}

void pipeline_rescan(struct pipeline *pipeline)
{
    fetcher_forget(pipeline->fetcher);
    pool_rescan(pipeline->pool);
}
