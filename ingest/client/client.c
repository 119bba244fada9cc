#include "ingest/client/client.h"

#include "base/file.h"
#include "base/text.h"
#include "base/time.h"
#include "ingest/net/url.h"
#include "ingest/stop.h"

#include <ctype.h>
#include <strings.h>

#define DEFAULT_STALL (30 * SECOND)
/* The server answers an upload once it has analyzed it, which takes longer than any pause in a transfer. */
enum { ANSWER_PATIENCE = 10, MOST_TOKEN = 4096, MOST_REASON = 300 };

struct client {
    struct arena arena;
    struct client_options options;
    CURL *easy;
    enum fault fault;
    long status;
};

struct exchange {
    struct client *client;
    const struct client_request *request;
    const char *bytes; /* the body, unless `fd` has it */
    int fd;
    uint64_t size, sent;
    struct reply reply;
    struct buffer answer;
    curl_off_t moved;
    int64_t moved_at;
    bool stalled, given_up, unreadable;
    char detail[CURL_ERROR_SIZE];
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
    if (strncasecmp(url, "http://", 7) && strncasecmp(url, "https://", 8))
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
    own->token = arena_copy(arena, options->token) ?: setting(arena, "EPICORE_TOKEN", NULL);
    own->authorities =
        arena_copy(arena, options->authorities) ?: setting(arena, "CURL_CA_BUNDLE", "SSL_CERT_FILE", NULL);
    own->http.stall = options->http.stall ?: DEFAULT_STALL;
    return check_url(arena, own->url, error) && check_token(own->token, error) ? TAKE(client) : NULL;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    if (client->easy) {
        curl_easy_cleanup(client->easy);
        curl_global_cleanup();
    }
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

static bool may_go_on(const struct client *client)
{
    return !stop_requested() && (!client->options.tick || client->options.tick(client->options.context));
}

static size_t give_body(char *out, size_t one, size_t count, void *context)
{
    struct exchange *exchange = context;
    size_t size = MIN(one * count, exchange->size - exchange->sent);
    if (exchange->bytes)
        memcpy(out, exchange->bytes + exchange->sent, size);
    else if ((exchange->unreadable = fd_read_at(exchange->fd, out, size, exchange->sent) != (ssize_t)size))
        return CURL_READFUNC_ABORT;
    exchange->sent += size;
    return size;
}

/* libcurl starts the body again when a connection that it had kept turns out to be closed. */
static int seek_body(void *context, curl_off_t offset, int origin __attribute__((unused)))
{
    ((struct exchange *)context)->sent = (uint64_t)offset;
    return CURL_SEEKFUNC_OK;
}

static size_t take_header(char *bytes, size_t one, size_t count, void *context)
{
    reply_read_header(&((struct exchange *)context)->reply, bytes, one * count);
    return one * count;
}

static size_t take_answer(char *bytes, size_t one, size_t count, void *context)
{
    return buffer_append(&((struct exchange *)context)->answer, bytes, one * count) ? one * count : 0;
}

static int watch(void *context, curl_off_t to_receive __attribute__((unused)), curl_off_t received,
                 curl_off_t to_send, curl_off_t sent)
{
    struct exchange *exchange = context;
    int64_t now = time_monotonic();
    if (received + sent != exchange->moved) {
        exchange->moved = received + sent;
        exchange->moved_at = now;
    }
    int64_t patience = sent && sent == to_send ? ANSWER_PATIENCE : 1;
    exchange->stalled = now - exchange->moved_at > patience * exchange->client->options.http.stall;
    exchange->given_up = !may_go_on(exchange->client);
    return exchange->stalled || exchange->given_up;
}

static void set_up(struct exchange *exchange, const char *url, struct curl_slist *headers)
{
    CURL *easy = exchange->client->easy;
    bool has_body = exchange->bytes || exchange->fd >= 0;
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, has_body ? CURLOPT_UPLOAD : CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, exchange->request->method ?: has_body ? "POST" : "GET");
    curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)exchange->size);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, exchange->detail);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_body);
    curl_easy_setopt(easy, CURLOPT_READDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, seek_body);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_answer);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, watch);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, exchange);
}

static CURLcode attempt(struct exchange *exchange)
{
    struct client *client = exchange->client;
    const struct client_request *request = exchange->request;
    GUARD(arena_release) struct arena arena = {0};
    if (!client->easy) {
        curl_global_init(CURL_GLOBAL_DEFAULT);
        client->easy = http_handle(client->options.url);
        if (client->options.authorities)
            curl_easy_setopt(client->easy, CURLOPT_CAINFO, client->options.authorities);
    }
    const char *type = request->content_type
                           ?: request->json ? "application/json"
                                            : "application/octet-stream";
    struct curl_slist *headers = curl_slist_append(NULL, arena_format(&arena, "Content-Type: %s", type));
    if (client->options.token)
        headers = curl_slist_append(headers,
                                    arena_format(&arena, "Authorization: Bearer %s", client->options.token));
    set_up(exchange, arena_format(&arena, "%s%s", client->options.url, request->path), headers);
    exchange->sent = 0;
    exchange->reply.status = exchange->reply.retry_after = exchange->moved = 0;
    exchange->moved_at = time_monotonic();
    buffer_truncate(&exchange->answer, 0);
    CURLcode result = curl_easy_perform(client->easy);
    curl_easy_setopt(client->easy, CURLOPT_NOPROGRESS, 1L);
    curl_easy_setopt(client->easy, CURLOPT_ERRORBUFFER, NULL);
    curl_slist_free_all(headers);
    return result;
}

static enum fault explain_broken(const struct exchange *exchange, CURLcode result, struct error *error)
{
    const char *detail = *exchange->detail ? exchange->detail : curl_easy_strerror(result);
    if (exchange->unreadable)
        return error_set(error, "%s shrank or became unreadable", exchange->request->file), FAULT_OTHER;
    if (exchange->given_up)
        return error_set(error, "stopped"), FAULT_PASSING;
    if (exchange->stalled)
        return error_set(error, "the server stalled"), FAULT_PASSING;
    if (exchange->answer.overflowed)
        return error_set(error, "the answer is too large; is this an epicore server?"), FAULT_OTHER;
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return error_set(error, "%s; name the certificate to trust in CURL_CA_BUNDLE", detail), FAULT_DENIED;
    if (result == CURLE_URL_MALFORMAT)
        return error_set(error, "not a valid URL"), FAULT_OTHER;
    return error_set(error, "cannot reach the server: %s", detail), FAULT_PASSING;
}

/* The service's own words. A proxy may echo the request, so any that hold the token are dropped. */
static const char *reason_in(const struct exchange *exchange, const json_t *answer)
{
    const char *reason = json_string_value(json_object_get(answer, "error"));
    const char *token = exchange->client->options.token;
    return reason && (!token || !strstr(reason, token)) ? reason : NULL;
}

static enum fault explain_refused(const struct exchange *exchange, const json_t *answer, struct error *error)
{
    long status = exchange->reply.status;
    const char *reason = reason_in(exchange, answer);
    enum fault fault = reply_explain(&exchange->reply, &(struct service){0}, error);
    if (reason)
        error_set(error, "%.*s (HTTP %ld)", MOST_REASON, reason, status);
    if (fault == FAULT_DENIED)
        error_prefix(error, "%s",
                     exchange->client->options.token ? "the server refused the token in EPICORE_TOKEN"
                                                     : "the server needs a token; set EPICORE_TOKEN");
    else if (status / 100 == 3)
        error_set(error, "the server redirects (HTTP %ld); give the URL that it leads to", status);
    else if (fault == FAULT_MISSING && !reason)
        error_set(error, "%s; is this an epicore server?", error->message);
    return fault;
}

/* A refusal can come before the whole body has been sent, and break the connection. */
static json_t *conclude(struct exchange *exchange, CURLcode result, struct error *error)
{
    struct client *client = exchange->client;
    GUARD(json_decref)
    json_t *answer = json_loadb(buffer_text(&exchange->answer), exchange->answer.size, 0, NULL);
    client->status = exchange->reply.status;
    client->fault = FAULT_NONE;
    if (client->status >= 300) {
        client->fault = explain_refused(exchange, answer, error);
    } else if (result) {
        client->fault = explain_broken(exchange, result, error);
    } else if (!answer && exchange->answer.size) {
        error_set(error, "the answer is not JSON; is this an epicore server?");
        client->fault = FAULT_OTHER;
    }
    return client->fault ? NULL : TAKE(answer) ?: json_null();
}

static bool pause_for(const struct client *client, int64_t duration)
{
    for (; duration > 0 && may_go_on(client); duration -= SECOND)
        stop_or_sleep(MIN(duration, SECOND));
    return may_go_on(client);
}

static json_t *persist(struct exchange *exchange, struct error *error)
{
    struct client *client = exchange->client;
    for (int failures = 0;; failures++) {
        json_t *answer = conclude(exchange, attempt(exchange), error);
        if (answer)
            return answer;
        if (client->fault == FAULT_PASSING && !exchange->given_up &&
            failures < client->options.http.retries &&
            pause_for(client, MAX(http_pause_after(failures), exchange->reply.retry_after)))
            continue;
        if (failures)
            error_set(error, "%s, after %d attempts", error->message, failures + 1);
        error_prefix(error, "%s", client->options.url);
        return NULL;
    }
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
    GUARD(free) char *text = request->json ? json_dumps(request->json, JSON_COMPACT) : NULL;
    struct exchange exchange = {client, request, text ?: request->bytes, fd,
                                .answer.limit = CLIENT_MOST_ANSWER_BYTES};
    exchange.size = text ? strlen(text) : request->bytes ? request->size : (uint64_t)status.st_size;
    json_t *answer = persist(&exchange, error ?: &(struct error){0});
    reply_release(&exchange.reply);
    buffer_release(&exchange.answer);
    return answer;
}
