#include "notify/webhook.h"

#include "base/backoff.h"
#include "base/stop.h"
#include "base/time.h"
#include "net/http.h"
#include "net/url.h"
#include "notify/announcement.h"
#include "triage/notices.h"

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

static bool deliver(struct store *store, const struct webhook *webhook, const json_t *notice,
                    struct error *error)
{
    GUARD(json_decref) json_t *announcement = announcement_of(notice, webhook->site);
    GUARD(free) char *body = json_dumps(announcement, JSON_COMPACT);
    struct http_message message = {webhook->url, .content_type = "application/json", .bytes = body,
                                   .size = strlen(body), .timeout = POST_TIME};
    GUARD(http_free) struct http *http = http_new((struct http_options){0});
    GUARD(request_free) struct request *request = http_send(http, &message);
    long status = request->reply.status;
    int64_t number = json_integer_value(json_object_get(notice, "number"));
    if (status / 100 == 2)
        return notice_attempted(store, number, NULL, 0, error);

    struct error problem; /* holds nothing of the URL or of the answer's body */
    if (status)
        error_set(&problem, "the webhook answered %ld", status);
    else
        error_set(&problem, "the webhook did not answer: %s", request->error.message);
    struct backoff backoff = {SECOND, LONGEST_PAUSE, json_integer_value(json_object_get(notice, "attempts"))};
    int64_t retry_at = time_now() + backoff_next(&backoff, request->reply.retry_after);
    bool again = (!status || request->fault == FAULT_TRANSIENT) && backoff.failures < MOST_ATTEMPTS;
    if (!notice_attempted(store, number, problem.message, again ? retry_at : 0, error))
        return false;
    return failure(error, "%s; %s", problem.message,
                   again ? "it will be tried again" : "the view 'notices' has what was not told");
}

bool webhook_round(struct store *store, const struct webhook *webhook, struct error *error)
{
    if (!notices_gather(store, error))
        return false;
    for (int posts = 0; posts < MOST_POSTS_A_ROUND && !stop_requested(); posts++) {
        GUARD(json_decref) json_t *notice = notice_due(store, error);
        if (json_is_null(notice))
            break;
        if (!notice || !deliver(store, webhook, notice, error))
            return false;
    }
    return true;
}
