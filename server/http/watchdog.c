#include "server/http/watchdog.h"

#include "base/system/lock.h"
#include "base/time.h"

#include <microhttpd.h>
#include <sys/queue.h>

#define TIME_TO_DRAIN SECOND
/* With few connections left, those that send no request make room. */
#define CROWDED_TIMEOUT SECOND
enum { CROWD = MOST_CONNECTIONS * 9 / 10 };

static const char TOO_SLOW[] = "{\"error\": \"the request came too slowly; see --request-timeout\"}\n";

struct watch {
    LIST_ENTRY(watch) link;
    struct watchdog *watchdog;
    int fd;
    enum stage stage;
    int64_t since, deadline;
    unsigned status;
    char *refusal;
    enum { OPEN, TOLD, SHUT } end;
};

struct watchdog {
    pthread_mutex_t lock;
    LIST_HEAD(, watch) watches;
    size_t count;
    int64_t timeout;
    bool plain;
};

struct watchdog *watchdog_new(int64_t timeout, bool plain)
{
    struct watchdog *watchdog = NEW(struct watchdog);
    *watchdog = (struct watchdog){PTHREAD_MUTEX_INITIALIZER, .timeout = timeout, .plain = plain};
    return watchdog;
}

void watchdog_free(struct watchdog *watchdog)
{
    free(watchdog);
}

size_t watchdog_count(struct watchdog *watchdog)
{
    LOCKED(&watchdog->lock);
    return watchdog->count;
}

struct watch *watch_add(struct watchdog *watchdog, int fd)
{
    struct watch *watch = NEW(struct watch);
    int64_t now = time_monotonic();
    *watch =
        (struct watch){.watchdog = watchdog, .fd = fd, .since = now, .deadline = now + watchdog->timeout};
    LOCKED(&watchdog->lock);
    LIST_INSERT_HEAD(&watchdog->watches, watch, link);
    watchdog->count++;
    return watch;
}

void watch_remove(struct watch *watch)
{
    LOCKED(&watch->watchdog->lock);
    LIST_REMOVE(watch, link);
    watch->watchdog->count--;
    free(watch->refusal);
    free(watch);
}

void watch_enter(struct watch *watch, enum stage stage, uint64_t bytes)
{
    int64_t now = time_monotonic(), usual = now + watch->watchdog->timeout;
    int64_t earned = (int64_t)MIN(bytes, 1024 * GIB) * SECOND / LEAST_BYTES_A_SECOND;
    LOCKED(&watch->watchdog->lock);
    if (watch->end != OPEN)
        return;
    if (stage == STAGE_BODY && watch->stage == STAGE_BODY)
        watch->deadline = MIN(usual, watch->deadline + earned);
    else
        watch->deadline = stage == STAGE_WORK ? INT64_MAX : stage == STAGE_ANSWER ? usual + earned : usual;
    watch->stage = stage;
    watch->since = now;
}

void watch_refuse(struct watch *watch, unsigned status, const char *json)
{
    LOCKED(&watch->watchdog->lock);
    free(watch->refusal);
    watch->refusal = must_copy(json);
    watch->status = status;
    watch->stage = STAGE_REFUSED;
    watch->deadline = time_monotonic() + TIME_TO_DRAIN;
}

static void tell(int fd, unsigned status, const char *json)
{
    GUARD(free)
    char *answer = must_format("HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: application/json\r\n"
                               "Content-Length: %zu\r\n\r\n%s",
                               status, MHD_get_reason_phrase_for(status), strlen(json), json);
    send(fd, answer, strlen(answer), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* In two steps: to close with bytes unread resets the connection, and the client may then miss the refusal.
 */
static void end(struct watch *watch, int64_t now)
{
    bool arriving = watch->stage == STAGE_HEADERS || watch->stage == STAGE_BODY,
         refused = watch->stage == STAGE_REFUSED;
    bool tells = watch->end == OPEN && watch->watchdog->plain && (arriving || refused);
    if (tells)
        tell(watch->fd, refused ? watch->status : MHD_HTTP_REQUEST_TIMEOUT,
             refused ? watch->refusal : TOO_SLOW);
    shutdown(watch->fd, tells ? SHUT_WR : SHUT_RDWR);
    watch->end = tells ? TOLD : SHUT;
    watch->deadline = now + TIME_TO_DRAIN;
}

void watchdog_sweep(struct watchdog *watchdog)
{
    int64_t now = time_monotonic();
    struct watch *watch;
    LOCKED(&watchdog->lock);
    LIST_FOREACH(watch, &watchdog->watches, link)
    {
        bool crowds =
            watchdog->count > CROWD && watch->stage <= STAGE_HEADERS && now - watch->since > CROWDED_TIMEOUT;
        if (watch->end != SHUT && (now > watch->deadline || crowds))
            end(watch, now);
    }
}
