#include "notify/webhook.h"

#include "base/backoff.h"
#include "base/stop.h"
#include "base/time.h"
#include "net/transfer.h"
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

struct attempt {
    bool delivered, may_pass;
    int64_t retry_after;
    struct error problem; /* holds nothing of the URL or of the answer's body */
};

static struct attempt post(const char *url, const json_t *message)
{
    GUARD(free) char *body = json_dumps(message, JSON_COMPACT);
    GUARD(http_connection_close) struct http_connection connection = {0};
    GUARD(http_answer_release) struct http_answer answer = {.body.limit = 64 * KIB};
    struct transfer transfer = {url, .content_type = "application/json", .bytes = body, .size = strlen(body),
                                .timeout = POST_TIME};
    transfer_run(&connection, &transfer, &answer);
    long status = answer.reply.status;
    struct attempt attempt = {status / 100 == 2, !status || status >= 500 || status == 408 || status == 429,
                              answer.reply.retry_after};
    if (status)
        error_set(&attempt.problem, "the webhook answered %ld", status);
    else
        error_set(&attempt.problem, "the webhook did not answer: %s", http_answer_trouble(&answer));
    return attempt;
}

static bool deliver(struct store *store, const struct webhook *webhook, const json_t *notice,
                    struct error *error)
{
    GUARD(json_decref) json_t *message = announcement_of(notice, webhook->site);
    struct attempt attempt = post(webhook->url, message);
    int64_t number = json_integer_value(json_object_get(notice, "number"));
    int64_t earlier = json_integer_value(json_object_get(notice, "attempts"));
    if (attempt.delivered)
        return notice_attempted(store, number, NULL, 0, error);
    bool again = attempt.may_pass && earlier + 1 < MOST_ATTEMPTS;
    int64_t pause = MAX(backoff_doubling(SECOND, LONGEST_PAUSE, earlier), attempt.retry_after);
    return notice_attempted(store, number, attempt.problem.message, again ? time_now() + pause : 0, error) &&
           failure(error, "%s; %s", attempt.problem.message,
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
