#include "net/credentials/token.h"

#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"
#include "net/credentials/process.h"
#include "net/http.h"
#include "net/url.h"
#include "net/xml.h"
#include "record/json.h"

#define EXCHANGE_TIME (20 * SECOND)
#define USUAL_LIFETIME (10 * MINUTE)

bool copy_line(char *field, size_t size, const char *text)
{
    return text && !strpbrk(text, "\r\n") && (size_t)snprintf(field, size, "%s", text) < size;
}

/* Only a bare word of the answer is shown, since an issuer may echo what it was sent. */
static const char *code_of_refusal(struct arena *arena, const struct buffer *body)
{
    GUARD(json_decref) json_t *object = json_loads(buffer_text(body), 0, NULL);
    GUARD(xmlFreeDoc) xmlDoc *document = object ? NULL : xml_parse(buffer_text(body), body->size);
    const char *code = xml_text(arena, xml_child(xml_root(document, "ErrorResponse"), "Error"), "Code");
    if (object)
        code = json_member_text(object, "error") ?: json_member_text(object, "Code");
    return is_error_code(code) ? arena_format(arena, " %s", code) : "";
}

bool token_send(const struct token_issuer *issuer, struct http_message *message, struct buffer *answer,
                struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    message->timeout = issuer->timeout ?: EXCHANGE_TIME;
    message->authorities = issuer->authorities;
    message->is_local = issuer->is_local;
    message->most_answer = TOKEN_MOST_ANSWER;
    GUARD(http_free) struct http *http = http_new((struct http_options){0});
    GUARD(request_free) struct request *request = http_send(http, message);
    long status = request->reply.status;
    if (request->fault && status < 300)
        return failure(error, "cannot ask %s at %s: %s", issuer->name,
                       url_origin(&arena, url_without_secrets(&arena, message->url)), request->error.message);
    if (status != 200)
        return failure(error, "%s refused %s (HTTP %ld%s); %s", issuer->name,
                       issuer->secret_file ? "the identity token" : "to give credentials", status,
                       code_of_refusal(&arena, &request->body), issuer->advice);
    return buffer_append(answer, request->body.data, request->body.size) ||
           failure(error, "the answer of %s is too large", issuer->name);
}

bool token_ask(const struct token_issuer *issuer, struct buffer *answer, struct error *error)
{
    if (issuer->command)
        return credential_process_run(issuer->command, answer, error) ||
               failure_within(error, "%s", issuer->name);
    GUARD(arena_release) struct arena arena = {0};
    GUARD(buffer_release) struct buffer file = {.limit = TOKEN_MOST_ANSWER};
    const char *secret = issuer->secret;
    if (issuer->secret_file) {
        if (!file_read(issuer->secret_file, &file, error))
            return failure_within(error, "cannot read the identity token");
        secret = text_trim(arena_copy(&arena, buffer_text(&file)));
    }
    struct http_message message = {issuer->url};
    const char *header = NULL;
    if (issuer->form) {
        message.content_type = "application/x-www-form-urlencoded";
        message.bytes = arena_format(&arena, "%s%s", issuer->form, url_encode(&arena, secret, ""));
        message.size = strlen(message.bytes);
    } else if (secret) {
        if (strpbrk(secret, "\r\n"))
            return failure(error, "the token for %s must be one line", issuer->name);
        header = arena_format(&arena, "%s%s", issuer->header, secret);
        message.headers = (text_list){&header, 1};
    }
    return token_send(issuer, &message, answer, error);
}

static bool is_anonymous(const struct token *token)
{
    return token->issuer.is_guessed && !token->number;
}

static int64_t pause_after_failure(const struct token *token, int64_t now)
{
    if (is_anonymous(token))
        return 5 * MINUTE;
    /* While the old credentials last there is no hurry. */
    return now < token->ends_at ? 10 * SECOND : SECOND / 10;
}

static void obtain(struct token *token, int64_t now)
{
    int64_t lifetime = USUAL_LIFETIME;
    if (!token->obtain(token, &lifetime, &token->failure)) {
        token->failed_at = time_monotonic();
        return;
    }
    lifetime = MAX(SECOND, MIN(lifetime, DAY));
    token->failed_at = 0;
    token->number++;
    token->renew_at = now + lifetime / 4 * 3;
    token->ends_at = now + lifetime;
}

bool token_renew(struct token *token, struct error *error)
{
    if (!token->issuer.name)
        return true;
    int64_t now = time_monotonic();
    bool has_paused = !token->failed_at || now - token->failed_at > pause_after_failure(token, now);
    if (now >= token->renew_at && has_paused)
        obtain(token, now);
    return now < token->ends_at || is_anonymous(token) || failure(error, "%s", token->failure.message);
}

bool token_revoke(struct token *token, int64_t number)
{
    if (!token->issuer.name || is_anonymous(token))
        return false;
    if (number == token->number)
        token->renew_at = token->ends_at = 0;
    return true;
}
