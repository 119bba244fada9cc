#include "ingest/inquiry/inquiry.h"

#include "ingest/pool/process.h"
#include "ingest/pool/protocol.h"
#include "ingest/stop.h"

#include <poll.h>

enum { LONGEST_WAIT_MS = 50 };

static int64_t allowed_time = INQUIRY_TIME;

void inquiry_allow_time(int64_t time)
{
    allowed_time = time;
}

static void ask(struct channel *channel, const struct inquiry *inquiry)
{
    struct buffer *out = channel_begin(channel, MESSAGE_INQUIRY);
    buffer_append(out, inquiry, sizeof *inquiry);
    put_text(out, inquiry->database);
    put_text(out, inquiry->sql);
    channel_end(channel);
}

static bool await_reply(struct channel *channel, int64_t time, struct message *reply, struct error *error)
{
    for (int64_t end = time_monotonic() + time; !channel_next(channel, reply);) {
        if (time_monotonic() > end)
            return failure(error, "the query ran for more than %g s; narrow it, or run it with 'epicore sql'",
                           (double)time / SECOND);
        if (stop_requested())
            return failure(error, "the service is stopping");
        channel_send(channel, false);
        poll(&(struct pollfd){channel->fd, (short)(POLLIN | (channel_has_unsent(channel) ? POLLOUT : 0))}, 1,
             LONGEST_WAIT_MS);
        if (!channel_receive(channel, false))
            return failure(error, "the query's process died, perhaps for want of memory");
    }
    return true;
}

bool inquiry_run(const struct inquiry *inquiry, struct buffer *answer, struct error *error)
{
    int fd;
    GUARD(close) int unused = -1;
    pid_t pid = worker_process_start(&fd, &unused, error);
    if (pid < 0)
        return false;
    struct channel channel = channel_over(fd);
    struct message reply;
    ask(&channel, inquiry);
    bool replied = await_reply(
        &channel, allowed_time * (inquiry->kind >= INQUIRY_STUDY ? STUDY_TIMES_AS_LONG : 1), &reply, error);
    bool answered =
        replied &&
        (reply.type == MESSAGE_FINISHED ||
         failure(error, "%.*s", (int)reply.body.left, (const char *)reply.body.at)) &&
        (buffer_append(answer, reply.body.at, reply.body.left) || failure(error, "the answer is too large"));
    channel_release(&channel);
    worker_process_end(pid, replied);
    return answered;
}
