#include "ingest/client/client.h"

#include "base/backoff.h"
#include "base/stop.h"
#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"
#include "net/transfer.h"
#include "net/url.h"

#include <ctype.h>

#define MOST_ANSWER_BYTES (64 * MIB)
#define DEFAULT_STALL (30 * SECOND)
/* The server answers an upload once it has analyzed it, which takes longer than any pause in a transfer. */
enum { ANSWER_PATIENCE = 10, MOST_TOKEN = 4096, MOST_REASON = 300 };

struct client {
    struct arena arena;
    struct client_options options;
    const char *token; /* or NULL */
    struct http_connection connection;
    enum fault fault;
    long status;
};

static bool check_token(const char *token, struct error *error)
{
    for (const char *at = token; at && *at; at++)
        if (!isgraph((unsigned char)*at) || at - token == MOST_TOKEN)
            return failure(error, "EPICORE_TOKEN must be one word of at most %d printable ASCII characters",
                           MOST_TOKEN);
    return true;
}

static bool check_url(struct arena *arena, const char *url, struct error *error)
{
    const char *shown = url_without_secrets(arena, url);
    if (!is_web_url(url))
        return failure(error, "the server's URL must start with http:// or https://, unlike '%s'", shown);
    if (strcmp(shown, url))
        return failure(error, "%s: the server's URL takes no user, password or query; set EPICORE_TOKEN",
                       shown);
    return true;
}

struct client *client_new(const struct client_options *options, struct error *error)
{
    GUARD(client_free) struct client *client = NEW(struct client);
    struct arena *arena = &client->arena;
    struct client_options *own = &client->options;
    *own = *options;
    own->url = url_without_final_slash(arena, text_trim(arena_copy(arena, options->url)));
    client->token = setting(arena, "EPICORE_TOKEN", NULL);
    own->http.stall = options->http.stall ?: DEFAULT_STALL;
    return check_url(arena, own->url, error) && check_token(client->token, error) ? TAKE(client) : NULL;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    http_connection_close(&client->connection);
    arena_release(&client->arena);
    free(client);
}

const char *client_url(const struct client *client)
{
    return client->options.url;
}

enum fault client_fault(const struct client *client)
{
    return client->fault;
}

long client_status(const struct client *client)
{
    return client->status;
}

static bool may_go_on(void *context)
{
    const struct client *client = context;
    return !stop_requested() && (!client->options.tick || client->options.tick(client->options.context));
}

static enum fault explain_broken(const struct client_request *request, const struct http_answer *answer,
                                 struct error *error)
{
    const char *trouble = http_answer_trouble(answer), *detail = *answer->detail ? answer->detail : trouble;
    if (answer->end == TRANSFER_UNREADABLE)
        return error_set(error, "%s shrank or became unreadable", request->file), FAULT_OTHER;
    if (answer->end == TRANSFER_TOO_LARGE)
        return error_set(error, "%s; is this an epicore server?", trouble), FAULT_OTHER;
    if (answer->end != TRANSFER_BROKEN)
        return error_set(error, "%s", trouble), FAULT_TRANSIENT;
    if (answer->result == CURLE_PEER_FAILED_VERIFICATION || answer->result == CURLE_SSL_CACERT_BADFILE)
        return error_set(error, "%s; name the certificate to trust in CURL_CA_BUNDLE", detail), FAULT_DENIED;
    if (answer->result == CURLE_URL_MALFORMAT)
        return error_set(error, "not a valid URL"), FAULT_OTHER;
    return error_set(error, "cannot reach the server: %s", detail), FAULT_TRANSIENT;
}

/* The service's own words. A proxy may echo the request, so any that hold the token are dropped. */
static const char *reason_in(const struct client *client, const json_t *body)
{
    const char *reason = json_member_text(body, "error");
    return reason && (!client->token || !strstr(reason, client->token)) ? reason : NULL;
}

static enum fault explain_refused(const struct client *client, const struct reply *reply, const json_t *body,
                                  struct error *error)
{
    const char *reason = reason_in(client, body);
    enum fault fault = reply_explain(reply, NULL, error);
    if (reason)
        error_set(error, "%.*s (HTTP %ld)", MOST_REASON, reason, reply->status);
    if (fault == FAULT_DENIED)
        error_prefix(error, "%s",
                     client->token ? "the server refused the token in EPICORE_TOKEN"
                                   : "the server needs a token; set EPICORE_TOKEN");
    else if (reply->status / 100 == 3)
        error_set(error, "the server redirects (HTTP %ld); give the URL that it leads to", reply->status);
    else if (fault == FAULT_MISSING && !reason)
        error_set(error, "%s; is this an epicore server?", error->message);
    return fault;
}

/* A refusal can come before the whole body has been sent, and break the connection. */
static json_t *conclude(struct client *client, const struct client_request *request,
                        const struct http_answer *answer, struct error *error)
{
    GUARD(json_decref) json_t *body = json_loadb(buffer_text(&answer->body), answer->body.size, 0, NULL);
    client->status = answer->reply.status;
    client->fault = FAULT_NONE;
    if (client->status >= 300) {
        client->fault = explain_refused(client, &answer->reply, body, error);
    } else if (answer->end != TRANSFER_ANSWERED) {
        client->fault = explain_broken(request, answer, error);
    } else if (!body && answer->body.size) {
        error_set(error, "the answer is not JSON; is this an epicore server?");
        client->fault = FAULT_OTHER;
    }
    return client->fault ? NULL : TAKE(body) ?: json_null();
}

static bool pause_for(struct client *client, int64_t duration)
{
    for (; duration > 0 && may_go_on(client); duration -= SECOND)
        stop_or_sleep(MIN(duration, SECOND));
    return may_go_on(client);
}

static json_t *persist(struct client *client, const struct client_request *request,
                       const struct transfer *transfer, struct error *error)
{
    GUARD(http_answer_release) struct http_answer answer = {.body.limit = MOST_ANSWER_BYTES};
    for (int failures = 0;; failures++) {
        transfer_run(&client->connection, transfer, &answer);
        json_t *body = conclude(client, request, &answer, error);
        if (body)
            return body;
        if (client->fault == FAULT_TRANSIENT && answer.end != TRANSFER_GIVEN_UP &&
            failures < client->options.http.retries &&
            pause_for(client, backoff_of_request(failures, answer.reply.retry_after)))
            continue;
        if (failures)
            error_set(error, "%s, after %d attempts", error->message, failures + 1);
        error_prefix(error, "%s", client->options.url);
        return NULL;
    }
}

static const char *content_type_of(const struct client_request *request)
{
    if (!request->json && !request->bytes && !request->file)
        return NULL;
    return request->content_type ?: request->json ? "application/json" : "application/octet-stream";
}

json_t *client_call(struct client *client, const struct client_request *request, struct error *error)
{
    struct stat status = {0};
    GUARD(close) int fd = request->file ? file_open_regular(request->file, &status) : -1;
    if (request->file && fd < 0) {
        client->fault = FAULT_OTHER;
        client->status = 0;
        return error_set_errno(error, "%s", request->file), NULL;
    }
    GUARD(arena_release) struct arena arena = {0};
    GUARD(free) char *text = request->json ? json_dumps(request->json, JSON_COMPACT) : NULL;
    const char *authorization = arena_format(&arena, "Authorization: Bearer %s", client->token ?: "");
    struct transfer transfer = {
        .url = arena_format(&arena, "%s%s", client->options.url, request->path),
        .method = request->method,
        .headers = {&authorization, client->token != NULL},
        .content_type = content_type_of(request),
        .bytes = text ?: request->bytes,
        .fd = fd,
        .size = text             ? strlen(text)
                : request->bytes ? request->size
                                 : (uint64_t)status.st_size,
        .asks_first = true,
        .stall = client->options.http.stall,
        .answer_stall = ANSWER_PATIENCE * client->options.http.stall,
        .goes_on = may_go_on,
        .context = client,
        .ask_every = SECOND,
    };
    return persist(client, request, &transfer, error ?: &(struct error){0});
}
