#include "ingest/outbound/webhook.h"

#include "base/text.h"
#include "ingest/net/http.h"
#include "ingest/net/url.h"
#include "ingest/outbound/announcement.h"
#include "ingest/stop.h"
#include "rules/epidemiology/words.h"
#include "rules/triage/notices.h"

#define POST_TIME (10 * SECOND)
#define LONGEST_PAUSE (15 * MINUTE)
/* About a day of attempts. Slack takes a message a second, with short bursts. */
enum { MOST_ATTEMPTS = 100, MOST_POSTS_A_ROUND = 5 };

DEFINE_GUARD(struct curl_slist *, curl_slist_free_all)
DEFINE_GUARD(CURLU *, curl_url_cleanup)

bool webhook_check(const struct webhook *webhook, struct error *error)
{
    GUARD(curl_url_cleanup) CURLU *parsed = curl_url();
    return ((text_starts_with(webhook->url, "https://") || text_starts_with(webhook->url, "http://")) &&
            curl_url_set(parsed, CURLUPART_URL, webhook->url, 0) == CURLUE_OK) ||
           failure(error, "the webhook must be an http:// or https:// URL");
}

static size_t discard(char *bytes, size_t size, size_t count, void *unused)
{
    (void)bytes, (void)unused;
    return size * count;
}

static int abort_on_stop(void *unused, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)unused, (void)a, (void)b, (void)c, (void)d;
    return stop_requested();
}

struct attempt {
    bool delivered, may_pass;
    int64_t retry_after;
    struct error problem; /* holds nothing of the URL or of the answer's body */
};

static struct attempt post(const char *url, const json_t *message)
{
    GUARD(free) char *body = json_dumps(message, JSON_COMPACT);
    GUARD(curl_slist_free_all)
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    GUARD(curl_easy_cleanup) CURL *easy = http_handle(url);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, abort_on_stop);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)(POST_TIME / SECOND));
    CURLcode result = curl_easy_perform(easy);
    long status = 0;
    curl_off_t wait = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &wait);

    struct attempt attempt = {status / 100 == 2, !status || status >= 500 || status == 408 || status == 429,
                              MIN(MAX(wait, 0), HOUR / SECOND) * SECOND};
    if (status)
        error_set(&attempt.problem, "the webhook answered %ld", status);
    else
        error_set(&attempt.problem, "the webhook did not answer: %s", curl_easy_strerror(result));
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
    int64_t pause = MAX(MIN(SECOND << MIN(earlier, 20), LONGEST_PAUSE), attempt.retry_after);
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
