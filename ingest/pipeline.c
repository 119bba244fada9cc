#include "ingest/pipeline.h"

#include "base/system/file.h"
#include "base/time.h"
#include "ingest/pool/pool.h"
#include "ingest/pool/task.h"
#include "ingest/symbols/package.h"

#include <fcntl.h>
#include <sys/uio.h>

enum { MOST_REMOTE = 64, LIKELY_CACHED = 15 };
/* A local file above this size may be a long stream, so nothing is queued behind it. */
#define LENGTHY_FILE_BYTES (4 * MIB)
#define READ_AHEAD_BYTES (512 * KIB)
#define LONGEST_WAIT (SECOND / 20)
/* How long reports are left to pile up while every child has plenty to do. */
#define NAP (10 * SECOND / 1000)

struct pipeline {
    struct pipeline_options options;
    struct http *http;
    struct pool *pool;
    struct fetcher *fetcher;
    VECTOR(struct pool_task *) tasks; /* oldest first */
    size_t remote;
    size_t likely_cached; /* local files that read_ahead will pass over */
};

/* The children then find each package in the cache. */
static void check_named_symbols(struct pipeline_options *options)
{
    FOR_EACH (path, &options->child.analyzer.symbols) {
        GUARD(package_release) struct package package = {0};
        if (package_is_possible(*path))
            package_open(&package, *path, &(struct package_options){&options->fetcher.cache});
        if (package.problem)
            options->fetcher.warn(arena_format(&package.arena, "--symbols %s: %s", *path, package.problem));
    }
}

struct pipeline *pipeline_new(struct http *http, const struct pipeline_options *options)
{
    struct pipeline *pipeline = NEW(struct pipeline);
    *pipeline =
        (struct pipeline){.options = *options, .http = http, .fetcher = fetcher_new(http, &options->fetcher)};
    struct child_options *child = &pipeline->options.child;
    child->tiers[TIER_PATTERNS] = options->fetcher.patterns.count > 0;
    child->tiers[TIER_DEBUGINFOD] = options->fetcher.debuginfod != NULL;
    child->cache = options->fetcher.cache;
    check_named_symbols(&pipeline->options);
    pipeline->pool = pool_new(options->jobs, options->time_limit, child,
                              (struct pool_events){task_on_message, task_on_lost});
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

/* A child would wait for the disk once for each small file. So those in its queue are read meanwhile.
 * For files that are in the page cache that would only cost time, so after finding one it passes over some.
 */
static void read_ahead(struct pipeline *pipeline, const struct input *input)
{
    if (pipeline->likely_cached) {
        pipeline->likely_cached--;
        return;
    }
    struct stat status;
    GUARD(close) int fd = file_open_regular(input->location, &status);
    if (fd < 0 || (uint64_t)status.st_size > READ_AHEAD_BYTES)
        return;
    if (preadv2(fd, &(struct iovec){&(char){0}, 1}, 1, 0, RWF_NOWAIT) >= 0)
        pipeline->likely_cached = LIKELY_CACHED;
    else
        posix_fadvise(fd, 0, status.st_size, POSIX_FADV_WILLNEED);
}

void pipeline_submit(struct pipeline *pipeline, struct input *input)
{
    if (input->location && !input->service && pipeline->tasks.count && !pipeline->options.child.survey)
        read_ahead(pipeline, input);
    pipeline->remote += input->service != NULL;
    *vector_add(&pipeline->tasks) = task_new(pipeline->http, input);
}

static void check_fetch(struct pipeline *pipeline, struct pool_task *task)
{
    const struct pipeline_options *options = &pipeline->options;
    bool asks = task->fetch.unlisted && task->fetch.opening && !task->restarts && options->is_wanted;
    if (!fetch_finished(&task->fetch))
        return;
    task->state = TASK_READY;
    if (task->fetch.fault) {
        task_handle_fetch_fault(task);
    } else if (asks && !options->is_wanted(options->context, task->result->input)) {
        task->result->unwanted = true;
        task->state = TASK_DONE;
    }
}

static void answer_bytes(struct pipeline *pipeline, struct pool_task *task)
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

static void answer_symbols(struct pipeline *pipeline, struct pool_task *task)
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
    if (pipeline->options.child.survey)
        return false;
    if (!input->service)
        return size > LENGTHY_FILE_BYTES;
    return input->forwards_only ||
           (size > INPUT_SMALL_BYTES && form_is_streamed(form_of(input->pieces.items[0].bytes)));
}

/* False if the pool has no room for it. */
static bool hand_over(struct pipeline *pipeline, struct pool_task *task)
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
        struct pool_task *task = *each;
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

void pipeline_flush(struct pipeline *pipeline)
{
    struct pollfd unused[2 * POOL_MOST_CHILDREN];
    advance(pipeline);
    pool_prepare_wait(pipeline->pool, unused);
}

void pipeline_step(struct pipeline *pipeline)
{
    struct pollfd fds[2 * POOL_MOST_CHILDREN];
    bool ready = advance(pipeline);
    size_t count = pool_prepare_wait(pipeline->pool, fds);
    /* Waking the parent for each report would cost a child a tenth of its time. */
    if (pool_is_stocked(pipeline->pool))
        http_wait(pipeline->http, NULL, 0, ready ? 0 : NAP);
    else
        http_wait(pipeline->http, fds, count, ready ? 0 : LONGEST_WAIT);
    pool_step(pipeline->pool);
    fetcher_step(pipeline->fetcher);
    /* The children get their next jobs before the caller turns to the results. */
    pipeline_flush(pipeline);
}

struct result *pipeline_take(struct pipeline *pipeline)
{
    struct pool_task **tasks = pipeline->tasks.items;
    size_t reach = pipeline->options.in_order ? MIN(pipeline->tasks.count, 1) : pipeline->tasks.count;
    for (size_t i = 0; i < reach; i++) {
        if (tasks[i]->state != TASK_DONE)
            continue;
        struct result *result = TAKE(tasks[i]->result);
        pipeline->remote -= result->input->service != NULL;
        input_drop_bytes(result->input);
        task_free(tasks[i]);
        vector_remove(&pipeline->tasks, i);
        return result;
    }
    return NULL;
}

void pipeline_dismiss(struct pipeline *pipeline)
{
    pool_dismiss(pipeline->pool);
}

void pipeline_note_full_quota(struct pipeline *pipeline, uint64_t key)
{
    pool_note_full_quota(pipeline->pool, key);
}

void pipeline_rescan(struct pipeline *pipeline)
{
    fetcher_forget(pipeline->fetcher);
    pool_rescan(pipeline->pool);
}
