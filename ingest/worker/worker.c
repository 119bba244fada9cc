#include "ingest/worker/worker.h"

#include "base/time.h"

#include <unistd.h>

enum { MOST_REMEMBERED = 100000 };

static void send_now(struct worker *worker)
{
    if (!channel_send(&worker->jobs, true))
        _exit(EXIT_SUCCESS);
}

void worker_report(struct worker *worker, const struct finding *finding)
{
    put_finding(channel_begin(&worker->jobs, MESSAGE_FINDING), finding);
    channel_end(&worker->jobs);
    if (worker->jobs.out.size > MIB)
        send_now(worker);
}

void worker_report_failure(struct worker *worker, const char *source, const char *reason, bool passing)
{
    struct buffer *out = channel_begin(&worker->jobs, MESSAGE_FAILURE);
    put_text(out, source);
    put_text(out, reason);
    put_number(out, passing);
    channel_end(&worker->jobs);
}

void worker_show_progress(struct worker *worker)
{
    int64_t now = time_monotonic();
    if (now - worker->alive_at < SECOND / 4)
        return;
    worker->alive_at = now;
    channel_begin(&worker->jobs, MESSAGE_ALIVE);
    channel_end(&worker->jobs);
    send_now(worker);
}

static void note_sated(struct worker *worker, struct cursor *body)
{
    uint64_t site = cursor_uleb(body);
    worker_remember(&worker->sated, &site, sizeof site);
}

struct cursor worker_ask(struct worker *worker)
{
    channel_end(&worker->jobs);
    send_now(worker);
    for (struct message answer; channel_await(&worker->answers, &answer); note_sated(worker, &answer.body))
        if (answer.type != MESSAGE_SATED)
            return answer.body;
    _exit(EXIT_SUCCESS);
}

/* With no question open, nothing else comes on that channel. */
static void hear_of_sated(struct worker *worker)
{
    channel_receive(&worker->answers, false);
    for (struct message news; channel_next(&worker->answers, &news);)
        note_sated(worker, &news.body);
}

bool worker_is_sated(struct worker *worker, uint64_t site)
{
    if (!map_get(&worker->sated, &site, sizeof site))
        hear_of_sated(worker);
    return map_get(&worker->sated, &site, sizeof site);
}

void worker_forget_sated(struct worker *worker)
{
    hear_of_sated(worker);
    map_release(&worker->sated);
}

bool worker_remember(struct map *set, const void *key, size_t size)
{
    if (map_get(set, key, size))
        return false;
    if (set->count >= MOST_REMEMBERED)
        map_release(set);
    map_add(set, key, size)->value = set;
    return true;
}
