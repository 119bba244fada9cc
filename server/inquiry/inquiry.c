#include "server/inquiry/inquiry.h"

#include "base/stop.h"
#include "base/system/lock.h"
#include "epidemiology/study/sample.h"
#include "ingest/pool/process.h"
#include "ingest/pool/protocol.h"

#include <poll.h>

/* A condition takes a byte for each crash that was ever stored. */
#define MOST_CONDITION_BYTES (256 * MIB)
enum { LONGEST_WAIT_MS = 50 };

struct child_inquirer {
    struct inquirer interface;
    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    const char *database;
    int64_t time_limit;
    size_t running, waiting;
};

static bool has_gone(int client, struct error *error)
{
    struct pollfd socket = {client, POLLRDHUP};
    if (!client || poll(&socket, 1, 0) <= 0)
        return false;
    error_set(error, "the query was abandoned");
    return true;
}

static bool begin_turn(struct child_inquirer *inquirer, int client, struct error *error)
{
    LOCKED(&inquirer->lock);
    if (inquirer->waiting >= MOST_INQUIRIES_WAITING)
        return failure(error, "too many queries are running; try again");
    inquirer->waiting++;
    bool gone = false;
    while (inquirer->running == MOST_INQUIRIES && !gone) {
        struct timespec until = time_to_timespec(time_now() + LONGEST_WAIT_MS * SECOND / 1000);
        pthread_cond_timedwait(&inquirer->turn_ended, &inquirer->lock, &until);
        gone = has_gone(client, error);
    }
    inquirer->waiting--;
    inquirer->running += !gone;
    return !gone;
}

static size_t count_inquiries(struct inquirer *interface)
{
    struct child_inquirer *inquirer = (struct child_inquirer *)interface;
    LOCKED(&inquirer->lock);
    return inquirer->running + inquirer->waiting;
}

static void end_turn(struct child_inquirer *inquirer)
{
    LOCKED(&inquirer->lock);
    inquirer->running--;
    pthread_cond_signal(&inquirer->turn_ended);
}

static void ask(struct channel *channel, const struct child_inquirer *inquirer, const struct inquiry *inquiry)
{
    struct buffer *out = channel_begin(channel, MESSAGE_INQUIRY);
    buffer_append(out, inquiry, sizeof *inquiry);
    put_text(out, inquirer->database);
    put_text(out, inquiry->sql);
    channel_end(channel);
}

static bool await_reply(struct channel *channel, int64_t time, int client, struct message *reply,
                        struct error *error)
{
    for (int64_t end = time_monotonic() + time; !channel_next(channel, reply);) {
        if (time_monotonic() > end)
            return failure(error, "the query ran for more than %g s; narrow it, or run it with 'epicore sql'",
                           (double)time / SECOND);
        if (stop_requested())
            return failure(error, "the service is stopping");
        if (has_gone(client, error))
            return false;
        channel_send(channel, false);
        poll(&(struct pollfd){channel->fd, (short)(POLLIN | (channel_has_unsent(channel) ? POLLOUT : 0))}, 1,
             LONGEST_WAIT_MS);
        if (!channel_receive(channel, false))
            return failure(error, "the query's process died, perhaps for want of memory");
    }
    return true;
}

static enum inquiry_outcome take_reply(struct cursor body, struct buffer *answer, struct error *error)
{
    enum inquiry_outcome outcome = (enum inquiry_outcome)cursor_integer(&body, 1);
    if (outcome != INQUIRY_ANSWERED) {
        error_set(error, "%.*s", (int)body.left, (const char *)body.at);
        return outcome;
    }
    return buffer_append(answer, body.at, body.left) || failure(error, "the answer is too large")
               ? INQUIRY_ANSWERED
               : INQUIRY_REFUSED;
}

static enum inquiry_outcome run_in_child(const struct child_inquirer *inquirer, const struct inquiry *inquiry,
                                         struct buffer *answer, struct error *error)
{
    int fd;
    GUARD(close) int second_channel = -1; /* which only the analysis of cores uses */
    pid_t pid = child_process_start(&fd, &second_channel, error);
    if (pid < 0)
        return INQUIRY_BROKEN;
    struct channel channel = channel_over(fd);
    struct message reply;
    int64_t time = inquirer->time_limit * (inquiry->kind == INQUIRY_CONDITION ? STUDY_TIMES_AS_LONG : 1);
    ask(&channel, inquirer, inquiry);
    bool replied = await_reply(&channel, time, inquiry->client, &reply, error);
    enum inquiry_outcome outcome = stop_requested() ? INQUIRY_BUSY : INQUIRY_REFUSED;
    if (replied)
        outcome = take_reply(reply.body, answer, error);
    channel_release(&channel);
    child_process_end(pid, replied);
    return outcome;
}

static enum inquiry_outcome run_in_turn(struct inquirer *interface, const struct inquiry *inquiry,
                                        struct buffer *answer, struct error *error)
{
    struct child_inquirer *inquirer = (struct child_inquirer *)interface;
    if (!begin_turn(inquirer, inquiry->client, error))
        return INQUIRY_BUSY;
    enum inquiry_outcome outcome = run_in_child(inquirer, inquiry, answer, error);
    end_turn(inquirer);
    return outcome;
}

static bool study_here(const struct child_inquirer *inquirer, struct shared_table *shared,
                       const struct crash_filter *filter, const struct condition *condition,
                       struct study *study, struct error *error)
{
    GUARD(store_close) struct store *store = shared_table_connect(inquirer->database, error);
    const struct crash_table *table = store ? shared_table_borrow(shared, store, error) : NULL;
    if (!table)
        return false;
    struct study_sample *sample = study_sample_load(store, table, filter, condition, false, error);
    shared_table_return(shared);
    return sample && study_conclude(study, sample, store, error);
}

static enum inquiry_outcome study_in_turn(struct inquirer *interface, struct shared_table *shared,
                                          struct inquiry inquiry, const struct crash_filter *filter,
                                          struct study *study, struct error *error)
{
    struct child_inquirer *inquirer = (struct child_inquirer *)interface;
    const char *where = inquiry.sql;
    inquiry.most_bytes = MOST_CONDITION_BYTES;
    GUARD(buffer_release) struct buffer answer = {.limit = MOST_CONDITION_BYTES + MIB};
    if (!begin_turn(inquirer, inquiry.client, error))
        return INQUIRY_BUSY;
    enum inquiry_outcome outcome =
        where ? run_in_child(inquirer, &inquiry, &answer, error) : INQUIRY_ANSWERED;
    if (outcome == INQUIRY_ANSWERED && where && !condition_in(&answer)) {
        error_set(error, "the query's answer cannot be read");
        outcome = INQUIRY_BROKEN;
    }
    if (outcome == INQUIRY_ANSWERED &&
        !study_here(inquirer, shared, filter, condition_in(&answer), study, error))
        outcome = INQUIRY_BROKEN;
    end_turn(inquirer);
    return outcome;
}

struct inquirer *inquirer_new(const char *database, int64_t time_limit)
{
    struct child_inquirer *inquirer = NEW(struct child_inquirer);
    *inquirer = (struct child_inquirer){{run_in_turn, study_in_turn, count_inquiries},
                                        PTHREAD_MUTEX_INITIALIZER,
                                        PTHREAD_COND_INITIALIZER,
                                        database,
                                        time_limit};
    return &inquirer->interface;
}

void inquirer_free(struct inquirer *inquirer)
{
    free(inquirer);
}
