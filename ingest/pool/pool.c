#include "ingest/pool/pool.h"

#include "base/time.h"
#include "ingest/pool/process.h"

#include <inttypes.h>

/* Starting a child and filling its caches takes as long as a few hundred small cores do. */
enum { BACKLOG_FOR_ANOTHER = 4 };
/* The queues share this many jobs, which keep the children busy while the parent waits for the disk. */
enum { SHARED_QUEUE = 1024, SHORTEST_QUEUE = 64, LONGEST_QUEUE = 512 };

struct pool_member {
    pid_t pid; /* 0 if it is not running */
    struct channel jobs, answers;
    void *queue[LONGEST_QUEUE];
    size_t queued;
    bool lengthy, asking;
    int64_t heard_at;
};

struct pool {
    const struct child_options *options;
    struct pool_events events;
    int64_t time_limit;
    size_t count, queue_length;
    int64_t stepped_at;
    struct pool_member members[];
};

struct pool *pool_new(size_t children, int64_t time_limit, const struct child_options *options,
                      struct pool_events events)
{
    struct pool *pool = must_allocate(1, sizeof *pool + children * sizeof(struct pool_member));
    *pool = (struct pool){options, events, time_limit, children,
                          MAX(SHORTEST_QUEUE, MIN(SHARED_QUEUE / children, LONGEST_QUEUE))};
    return pool;
}

size_t pool_capacity(const struct pool *pool)
{
    return pool->count * pool->queue_length;
}

/* Gives its wait status. */
static int stop_child(struct pool_member *member, bool gently)
{
    channel_release(&member->jobs);
    channel_release(&member->answers);
    int status = child_process_end(member->pid, gently);
    member->pid = 0;
    return status;
}

void pool_free(struct pool *pool)
{
    for (size_t i = 0; pool && i < pool->count; i++)
        if (pool->members[i].pid)
            stop_child(&pool->members[i], !pool->members[i].queued);
    free(pool);
}

static bool start_child(struct pool *pool, struct pool_member *member, struct error *error)
{
    int jobs, answers;
    pid_t pid = child_process_start(&jobs, &answers, error);
    if (pid < 0)
        return false;
    *member = (struct pool_member){.pid = pid, .jobs = channel_over(jobs), .answers = channel_over(answers)};
    put_options(channel_begin(&member->jobs, MESSAGE_SETUP), pool->options);
    channel_end(&member->jobs);
    return true;
}

void pool_warm(struct pool *pool)
{
    struct error ignored; /* the first job will meet it again */
    if (start_child(pool, pool->members, &ignored))
        channel_send(&pool->members->jobs, false);
}

void pool_dismiss(struct pool *pool)
{
    for (struct pool_member *member = pool->members; member < pool->members + pool->count; member++)
        if (member->pid)
            child_process_dismiss(member->pid);
}

static struct pool_member *choose(struct pool *pool, bool lengthy)
{
    struct pool_member *best = NULL, *vacant = NULL;
    for (struct pool_member *member = pool->members; member < pool->members + pool->count; member++) {
        if (!member->pid)
            vacant = member;
        else if (!member->lengthy && member->queued < (lengthy ? 1 : pool->queue_length) &&
                 (!best || member->queued < best->queued))
            best = member;
    }
    return best && (!vacant || best->queued < BACKLOG_FOR_ANOTHER) ? best : vacant;
}

enum offer pool_offer(struct pool *pool, void *job, const struct input *input, bool lengthy,
                      struct error *error)
{
    struct pool_member *member = choose(pool, lengthy);
    if (!member)
        return OFFER_NO_ROOM;
    if (!member->pid && !start_child(pool, member, error))
        return OFFER_FAILED;
    if (!member->queued)
        member->heard_at = time_monotonic();
    member->queue[member->queued++] = job;
    member->lengthy = lengthy;
    put_input(channel_begin(&member->jobs, MESSAGE_JOB), input);
    channel_end(&member->jobs);
    return OFFER_TAKEN;
}

static struct pool_member *working_on(struct pool *pool, const void *job)
{
    struct pool_member *member = pool->members;
    while (!member->queued || member->queue[0] != job)
        member++;
    return member;
}

struct buffer *pool_answer(struct pool *pool, const void *job, enum message_type type)
{
    return channel_begin(&working_on(pool, job)->answers, type);
}

void pool_answered(struct pool *pool, const void *job)
{
    struct pool_member *member = working_on(pool, job);
    channel_end(&member->answers);
    member->asking = false;
    member->heard_at = time_monotonic();
}

void pool_note_full_quota(struct pool *pool, uint64_t key)
{
    for (struct pool_member *member = pool->members; member < pool->members + pool->count; member++) {
        if (member->pid) {
            put_number(channel_begin(&member->answers, MESSAGE_QUOTA_FULL), key);
            channel_end(&member->answers);
        }
    }
}

void pool_rescan(struct pool *pool)
{
    for (struct pool_member *member = pool->members; member < pool->members + pool->count; member++) {
        if (member->pid) {
            channel_begin(&member->jobs, MESSAGE_RESCAN);
            channel_end(&member->jobs);
        }
    }
}

size_t pool_prepare_wait(struct pool *pool, struct pollfd *fds)
{
    size_t count = 0;
    for (struct pool_member *member = pool->members; member < pool->members + pool->count; member++) {
        if (!member->pid)
            continue;
        /* A child that is gone shows when its channel is read. */
        channel_send(&member->jobs, false);
        channel_send(&member->answers, false);
        fds[count++] = (struct pollfd){member->jobs.fd,
                                       (short)(POLLIN | (channel_has_unsent(&member->jobs) ? POLLOUT : 0))};
        if (channel_has_unsent(&member->answers))
            fds[count++] = (struct pollfd){member->answers.fd, POLLOUT};
    }
    return count;
}

bool pool_is_stocked(const struct pool *pool)
{
    for (const struct pool_member *member = pool->members; member < pool->members + pool->count; member++)
        if (member->queued < pool->queue_length / 2 || member->asking || member->jobs.has_unread ||
            channel_has_unsent(&member->jobs) || channel_has_unsent(&member->answers))
            return false;
    return true;
}

static void handle_loss(struct pool *pool, struct pool_member *member, bool timed_out)
{
    struct error cause;
    child_process_explain(stop_child(member, false), pool->options->memory_limit, &cause);
    if (timed_out)
        error_set(&cause, "the analyzer made no progress for %" PRId64 " s; see --time-limit",
                  pool->time_limit / SECOND);
    for (size_t i = 0; i < member->queued; i++)
        pool->events.lost(member->queue[i], i ? NULL : cause.message, timed_out);
    member->queued = 0;
    member->lengthy = member->asking = false;
}

static bool deliver(struct pool *pool, struct pool_member *member, struct message *message)
{
    if (!member->queued || member->asking || !pool->events.message(member->queue[0], message))
        return false;
    member->heard_at = time_monotonic();
    member->asking = message->type == MESSAGE_READ || message->type == MESSAGE_SYMBOLS;
    if (message->type == MESSAGE_FINISHED || message->type == MESSAGE_RANGES) {
        memmove(member->queue, member->queue + 1, --member->queued * sizeof *member->queue);
        member->lengthy = false;
    }
    return true;
}

void pool_step(struct pool *pool)
{
    /* While this process was suspended or blocked, a child may have been too. */
    int64_t now = time_monotonic(), absence = now - pool->stepped_at > SECOND ? now - pool->stepped_at : 0;
    pool->stepped_at = now;
    for (struct pool_member *member = pool->members; member < pool->members + pool->count; member++) {
        if (!member->pid)
            continue;
        member->heard_at = MIN(member->heard_at + absence, now);
        bool sound = channel_receive(&member->jobs, false);
        for (struct message message; sound && channel_next(&member->jobs, &message);)
            sound = deliver(pool, member, &message);
        if (!sound)
            handle_loss(pool, member, false);
        else if (member->queued && !member->asking && now - member->heard_at > pool->time_limit)
            handle_loss(pool, member, true);
    }
}
