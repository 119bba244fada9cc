#include "ingest/client/client.h"

#include "base/stop.h"
#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"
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
    struct http *http;
    const char *file; /* the body of the current call; or NULL */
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
    client->http = http_new(own->http);
    return check_url(arena, own->url, error) && check_token(client->token, error) ? TAKE(client) : NULL;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    http_free(client->http);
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

static void explain_broken(const struct client *client, struct request *request)
{
    struct error *error = &request->error;
    const char *detail = *request->detail ? request->detail : error->message;
    if (request->result == CURLE_ABORTED_BY_CALLBACK) {
        error_set(error, "%s shrank or became unreadable", client->file);
    } else if (request->body.overflowed) {
        error_set(error, "%s; is this an epicore server?", error->message);
    } else if (request->result == CURLE_PEER_FAILED_VERIFICATION ||
               request->result == CURLE_SSL_CACERT_BADFILE) {
        error_set(error, "%s; name the certificate to trust in CURL_CA_BUNDLE", detail);
        request->fault = FAULT_DENIED;
    } else if (request->result == CURLE_URL_MALFORMAT) {
        error_set(error, "not a valid URL");
    } else if (request->result != CURLE_OPERATION_TIMEDOUT) {
        error_set(error, "cannot reach the server: %s", detail);
    }
}

/* The service's own words. A proxy may echo the request, so any that hold the token are dropped. */
static const char *reason_in(const struct client *client, const json_t *body)
{
    const char *reason = json_member_text(body, "error");
    return reason && (!client->token || !strstr(reason, client->token)) ? reason : NULL;
}

static void explain_refused(const struct client *client, struct request *request)
{
    GUARD(json_decref) json_t *body = json_loadb(buffer_text(&request->body), request->body.size, 0, NULL);
    const char *reason = reason_in(client, body);
    const struct reply *reply = &request->reply;
    struct error *error = &request->error;
    if (reason)
        error_set(error, "%.*s (HTTP %ld)", MOST_REASON, reason, reply->status);
    if (request->fault == FAULT_DENIED)
        error_prefix(error, "%s",
                     client->token ? "the server refused the token in EPICORE_TOKEN"
                                   : "the server needs a token; set EPICORE_TOKEN");
    else if (reply->status / 100 == 3)
        error_set(error, "the server redirects (HTTP %ld); give the URL that it leads to", reply->status);
    else if (request->fault == FAULT_MISSING && !reason)
        error_set(error, "%s; is this an epicore server?", error->message);
}

static void explain(struct request *request, void *client)
{
    if (request->reply.status >= 300)
        explain_refused(client, request);
    else if (request->fault)
        explain_broken(client, request);
}

static json_t *exchange(struct client *client, const struct http_message *message, struct error *error)
{
    GUARD(request_free) struct request *request = http_send(client->http, message);
    client->status = request->reply.status;
    client->fault = request->fault;
    if (request->fault) {
        error_set(error, "%s: %s", client->options.url, request->error.message);
        return NULL;
    }
    json_t *body =
        request->body.size ? json_loadb(request->body.data, request->body.size, 0, NULL) : json_null();
    if (!body) {
        client->fault = FAULT_OTHER;
        error_set(error, "%s: the answer is not JSON; is this an epicore server?", client->options.url);
    }
    return body;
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
    uint64_t size = request->bytes ? request->size : (uint64_t)status.st_size;
    client->file = request->file;
    struct http_message message = {
        .url = arena_format(&arena, "%s%s", client->options.url, request->path),
        .method = request->method,
        .headers = {&authorization, client->token != NULL},
        .content_type = content_type_of(request),
        .bytes = text ?: request->bytes,
        .fd = fd,
        .size = text ? strlen(text) : size,
        .asks_first = true,
        .most_answer = MOST_ANSWER_BYTES,
        .answer_stall = ANSWER_PATIENCE * client->options.http.stall,
        .goes_on = may_go_on,
        .review = explain,
        .context = client,
    };
    return exchange(client, &message, error);
}
