#include "net/token.h"

#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"
#include "net/http.h"
#include "net/url.h"

#define EXCHANGE_TIME (20 * SECOND)
#define USUAL_LIFETIME (10 * MINUTE)

static bool obtain(struct token_exchange *exchange, struct service *service, int64_t now, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(buffer_release) struct buffer file = {.limit = 64 * KIB};
    if (!file_read(exchange->file, &file, error))
        return failure_within(error, "cannot read the identity token");
    const char *token = text_trim(arena_copy(&arena, buffer_text(&file)));
    const char *form = arena_format(&arena, "%s%s", exchange->form, url_encode(&arena, token, ""));
    struct http_message message = {exchange->url,
                                   .content_type = "application/x-www-form-urlencoded",
                                   .bytes = form,
                                   .size = strlen(form),
                                   .timeout = EXCHANGE_TIME,
                                   .authorities = service->authorities};
    GUARD(http_free) struct http *http = http_new((struct http_options){0});
    GUARD(request_free) struct request *request = http_send(http, &message);
    long status = request->reply.status;
    if (request->fault && status < 300)
        return failure(error, "cannot exchange the identity token at %s: %s",
                       url_without_secrets(&arena, exchange->url), request->error.message);
    struct grant grant = {0};
    if (!exchange->read_grant(service, &request->body, &arena, &grant) || status != 200) {
        const char *code = is_error_code(grant.code) ? grant.code : "";
        return failure(error, "%s refused the identity token (HTTP %ld%s%s); %s", exchange->issuer, status,
                       *code ? " " : "", code, exchange->advice);
    }
    int64_t lifetime = grant.lifetime ?: USUAL_LIFETIME;
    exchange->number++;
    exchange->renew_at = now + lifetime / 4 * 3;
    exchange->ends_at = now + lifetime;
    return true;
}

bool token_renew(struct token_exchange *exchange, struct service *service, struct error *error)
{
    int64_t now = time_monotonic();
    /* While the old credentials last there is no hurry. */
    int64_t pause = now < exchange->ends_at ? 10 * SECOND : SECOND / 10;
    if (now >= exchange->renew_at && (!exchange->failed_at || now - exchange->failed_at > pause))
        exchange->failed_at = obtain(exchange, service, now, &exchange->failure) ? 0 : time_monotonic();
    return now < exchange->ends_at || failure(error, "%s", exchange->failure.message);
}

void token_revoke(struct token_exchange *exchange, int64_t number)
{
    if (number == exchange->number)
        exchange->renew_at = exchange->ends_at = 0;
}
