#include "ingest/child/child.h"

#include "base/time.h"

#include <unistd.h>

enum { MOST_REMEMBERED = 100000 };

static void send_now(struct child *child)
{
    if (!channel_send(&child->jobs, true))
        _exit(EXIT_SUCCESS);
}

void child_report(struct child *child, const struct finding *finding)
{
    put_finding(channel_begin(&child->jobs, MESSAGE_FINDING), finding);
    channel_end(&child->jobs);
    if (child->jobs.out.size > MIB)
        send_now(child);
}

void child_report_failure(struct child *child, const char *source, const char *reason, bool transient)
{
    struct buffer *out = channel_begin(&child->jobs, MESSAGE_FAILURE);
    put_text(out, source);
    put_text(out, reason);
    put_number(out, transient);
    channel_end(&child->jobs);
}

void child_show_progress(struct child *child)
{
    int64_t now = time_monotonic();
    if (now - child->alive_at < SECOND / 4)
        return;
    child->alive_at = now;
    channel_begin(&child->jobs, MESSAGE_ALIVE);
    channel_end(&child->jobs);
    send_now(child);
}

static void note_full_quota(struct child *child, struct cursor *body)
{
    uint64_t key = cursor_uleb(body);
    child_remember(&child->full_quotas, &key, sizeof key);
}

struct cursor child_ask(struct child *child)
{
    channel_end(&child->jobs);
    send_now(child);
    for (struct message answer; channel_await(&child->answers, &answer); note_full_quota(child, &answer.body))
        if (answer.type != MESSAGE_QUOTA_FULL)
            return answer.body;
    _exit(EXIT_SUCCESS);
}

/* With no question open, nothing else comes on that channel. */
static void receive_full_quotas(struct child *child)
{
    channel_receive(&child->answers, false);
    for (struct message news; channel_next(&child->answers, &news);)
        note_full_quota(child, &news.body);
}

bool child_has_enough_specimens(struct child *child, uint64_t key)
{
    if (!map_get(&child->full_quotas, &key, sizeof key))
        receive_full_quotas(child);
    return map_get(&child->full_quotas, &key, sizeof key);
}

void child_forget_full_quotas(struct child *child)
{
    receive_full_quotas(child);
    map_release(&child->full_quotas);
}

bool child_remember(struct map *set, const void *key, size_t size)
{
    if (map_get(set, key, size))
        return false;
    if (set->count >= MOST_REMEMBERED)
        map_release(set);
    map_add(set, key, size)->value = set;
    return true;
}
