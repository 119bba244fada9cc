#include "notify/webhook.h"

#include "base/backoff.h"
#include "base/stop.h"
#include "base/time.h"
#include "net/http.h"
#include "net/url.h"
#include "notify/announcement.h"

#define POST_TIME (10 * SECOND)
#define LONGEST_PAUSE (15 * MINUTE)
/* About a day of attempts. Slack takes a message a second, with short bursts. */
enum { MOST_ATTEMPTS = 100, MOST_POSTS_A_ROUND = 5 };

DEFINE_GUARD(CURLU *, curl_url_cleanup)

bool webhook_check(const struct webhook *webhook, struct error *error)
{
    GUARD(curl_url_cleanup) CURLU *parsed = curl_url();
    return (is_web_url(webhook->url) && curl_url_set(parsed, CURLUPART_URL, webhook->url, 0) == CURLUE_OK) ||
           failure(error, "the webhook must be an http:// or https:// URL");
}

void webhook_release(struct webhook *webhook)
{
    vector_release(&webhook->unrecorded);
}

/* The problem holds nothing of the URL or of the answer's body. */
static void post(const struct webhook *webhook, const json_t *notice, struct notice_attempt *attempt)
{
    GUARD(json_decref) json_t *announcement = announcement_of(notice, webhook->website);
    GUARD(free) char *body = json_dumps(announcement, JSON_COMPACT);
    struct http_message message = {webhook->url, .content_type = "application/json", .bytes = body,
                                   .size = strlen(body), .timeout = POST_TIME};
    GUARD(http_free) struct http *http = http_new((struct http_options){0});
    GUARD(request_free) struct request *request = http_send(http, &message);
    long status = request->reply.status;
    struct backoff backoff = {SECOND, LONGEST_PAUSE, attempt->attempts};
    *attempt = (struct notice_attempt){attempt->number, attempt->attempts + 1};
    if (status / 100 == 2)
        return;
    if (status)
        error_set(&attempt->problem, "the webhook answered %ld", status);
    else
        error_set(&attempt->problem, "the webhook did not answer: %s", request->error.message);
    if ((!status || request->fault == FAULT_TRANSIENT) && attempt->attempts < MOST_ATTEMPTS)
        attempt->retry_at = time_now() + backoff_next(&backoff, request->reply.retry_after);
}

static struct notice_attempt *attempt_of(struct webhook *webhook, const json_t *notice)
{
    int64_t number = json_integer_value(json_object_get(notice, "number"));
    FOR_EACH (attempt, &webhook->unrecorded)
        if (attempt->number == number)
            return attempt;
    struct notice_attempt *attempt = vector_add(&webhook->unrecorded);
    *attempt = (struct notice_attempt){number, json_integer_value(json_object_get(notice, "attempts"))};
    return attempt;
}

static void deliver(struct webhook *webhook, const json_t *notice)
{
    struct notice_attempt *attempt = attempt_of(webhook, notice);
    post(webhook, notice, attempt);
    webhook->problem = attempt->problem;
    if (*attempt->problem.message)
        error_set(&webhook->problem, "%s; %s", attempt->problem.message,
                  attempt->retry_at ? "it will be tried again" : "the view 'notices' has what was not told");
}

static bool record_attempts(struct store *store, struct webhook *webhook, struct error *error)
{
    for (; webhook->unrecorded.count; webhook->unrecorded.count--)
        if (!notice_attempted(store, &webhook->unrecorded.items[webhook->unrecorded.count - 1], error))
            return false;
    return true;
}

/* The store still takes a notice for due if it could not be told of its attempt. */
static json_t *next_due(struct store *store, const struct webhook *webhook, struct error *error)
{
    GUARD(json_decref) json_t *not_due = json_array();
    FOR_EACH (attempt, &webhook->unrecorded)
        if (!attempt->retry_at || attempt->retry_at > time_now())
            json_array_append_new(not_due, json_integer(attempt->number));
    return notice_due(store, not_due, error);
}

/* What has been queued is told even while the store cannot be written. */
bool webhook_round(struct store *store, struct webhook *webhook, struct error *error)
{
    bool written = record_attempts(store, webhook, error) && notices_gather(store, error);
    for (int posts = 0; posts < MOST_POSTS_A_ROUND && !stop_requested(); posts++) {
        GUARD(json_decref) json_t *notice = next_due(store, webhook, error);
        if (!notice)
            return false;
        if (json_is_null(notice))
            break;
        deliver(webhook, notice);
        written = written && record_attempts(store, webhook, error);
        if (*webhook->problem.message)
            break;
    }
    return written && (!*webhook->problem.message || failure(error, "%s", webhook->problem.message));
}
