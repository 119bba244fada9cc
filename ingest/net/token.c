#include "ingest/net/token.h"

#include "base/file.h"
#include "base/text.h"
#include "base/time.h"
#include "ingest/net/http.h"
#include "ingest/net/url.h"
#include "ingest/stop.h"

enum { EXCHANGE_SECONDS = 20 };

bool lease_keep(struct lease *lease, lease_exchange *exchange, struct service *service, struct error *error)
{
    int64_t now = time_monotonic(), lifetime;
    /* While the old credentials last there is no hurry. */
    int64_t pause = now < lease->ends_at ? 10 * SECOND : SECOND / 10;
    if (now >= lease->renew_at && (!lease->failed_at || now - lease->failed_at > pause)) {
        if (exchange(service, &lifetime, &lease->failure)) {
            *lease = (struct lease){lease->number + 1, now + lifetime / 4 * 3, now + lifetime};
            return true;
        }
        lease->failed_at = time_monotonic();
    }
    return now < lease->ends_at || failure(error, "%s", lease->failure.message);
}

void lease_revoke(struct lease *lease, int64_t number)
{
    if (number == lease->number)
        lease->renew_at = lease->ends_at = 0;
}

static size_t collect(char *bytes, size_t one, size_t size, void *answer)
{
    return buffer_append(answer, bytes, one * size) ? one * size : 0;
}

static int check_stop(void *context __attribute__((unused)), curl_off_t to_get __attribute__((unused)),
                      curl_off_t got __attribute__((unused)), curl_off_t to_send __attribute__((unused)),
                      curl_off_t sent __attribute__((unused)))
{
    return stop_requested();
}

bool token_post(const char *url, const char *form, const char *token_file, long *status,
                struct buffer *answer, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(buffer_release) struct buffer token = {.limit = 64 * KIB};
    if (!file_read(token_file, &token, error))
        return failure_within(error, "cannot read the identity token");
    const char *identity = text_trim(arena_copy(&arena, buffer_text(&token)));

    GUARD(curl_easy_cleanup) CURL *easy = http_handle(url);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS,
                     arena_format(&arena, "%s%s", form, url_encode(&arena, identity, "")));
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)EXCHANGE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, answer);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, check_stop);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    CURLcode result = curl_easy_perform(easy);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, status);
    return !result || failure(error, "cannot exchange the identity token at %s: %s",
                              url_without_secrets(&arena, url), curl_easy_strerror(result));
}
