#include "ingest/net/http.h"

#include "base/map.h"
#include "base/text.h"
#include "base/time.h"
#include "ingest/net/url.h"
#include "ingest/stop.h"

#include <signal.h>
#include <strings.h>
#include <unistd.h>

enum {
    FEWEST_IN_FLIGHT = 4,
    MOST_IN_FLIGHT = 128,
    /* After this many requests in a row have run out of retries, the rest get none until one succeeds. */
    HOPELESS = 64,
};
#define FIRST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE (30 * SECOND)

struct http {
    struct http_options options;
    CURLM *multi;
    struct map services;
    VECTOR(struct request *) requests; /* not done, oldest first */
    size_t in_flight, allowed, exhausted;
    uint64_t bytes;
};

/* A TLS library may write to a socket that has closed. libcurl's own guard costs three system calls for each
 * request in flight each time it is run, so the requests turn it off, and this stands in for it. */
static struct sigaction ignore_broken_pipes(void)
{
    struct sigaction before;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    return before;
}

struct http *http_new(struct http_options options)
{
    struct http *http = NEW(struct http);
    *http = (struct http){.options = options, .allowed = FEWEST_IN_FLIGHT};
    return http;
}

void http_free(struct http *http)
{
    if (!http)
        return;
    if (http->multi) {
        struct sigaction before = ignore_broken_pipes();
        curl_multi_cleanup(http->multi);
        sigaction(SIGPIPE, &before, NULL);
        curl_global_cleanup();
    }
    for (struct map_entry *entry = NULL; (entry = map_next(&http->services, entry));)
        service_free(entry->value);
    map_release(&http->services);
    vector_release(&http->requests);
    free(http);
}

struct service *http_locate(struct http *http, struct arena *arena, const char *url, const char **key,
                            struct error *error)
{
    bool azure = text_starts_with(url, "az://");
    if (!strncasecmp(url, "http://", 7) || !strncasecmp(url, "https://", 8)) {
        struct map_entry *web = map_add(&http->services, "", 0);
        *key = arena_copy(arena, url);
        return web->value = web->value ?: web_service();
    }
    if (!azure && !text_starts_with(url, "s3://"))
        return error_set(error, "only az://, s3://, http:// and https:// can be read"), NULL;

    const char *query = azure ? strchr(url, '?') : NULL, *sas = query && strstr(query, "sig=") ? query : NULL;
    const char *start = url + strlen("az://"), *end = sas ?: url + strlen(url);
    const char *bucket = arena_copy_span(arena, start, MIN(strcspn(start, "/"), (size_t)(end - start)));
    if (!*bucket || strpbrk(bucket, "@:?"))
        return error_set(error, "the URL must start with the name of a %s", azure ? "container" : "bucket"),
               NULL;
    start += strlen(bucket);
    start += *start == '/';
    *key = arena_copy_span(arena, start, end - start);

    const char *name = arena_format(arena, "%.2s:%s%s", url, bucket, sas ?: "");
    struct map_entry *entry = map_add(&http->services, name, strlen(name));
    return entry->value = entry->value
                              ?: azure ? azure_service(bucket, sas, error)
                                       : s3_service(bucket, error);
}

static void *started(void *handle)
{
    if (!handle) {
        fputs("epicore: cannot start libcurl\n", stderr);
        _exit(EXIT_OUT_OF_MEMORY);
    }
    return handle;
}

CURL *http_handle(const char *url)
{
    GUARD(arena_release) struct arena arena = {0};
    CURL *easy = started(curl_easy_init());
    curl_easy_setopt(easy, CURLOPT_URL, url);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "epicore/" EPICORE_VERSION);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    /* Under HTTP/2, libcurl buffers without bound for a transfer that is paused. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* With a folder of authorities beside the bundle, libcurl parses the bundle anew for each connection. */
    char *bundle = NULL;
    if (!curl_easy_getinfo(easy, CURLINFO_CAINFO, &bundle) && bundle)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
#endif
    const char *authorities = setting(&arena, "AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", NULL);
    if (authorities)
        curl_easy_setopt(easy, CURLOPT_CAINFO, authorities);
    return easy;
}

struct request *http_get(struct http *http, const struct request_options *options)
{
    if (!http->multi) {
        curl_global_init(CURL_GLOBAL_DEFAULT);
        http->multi = started(curl_multi_init());
        curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, 2L * MOST_IN_FLIGHT);
    }
    struct request *request = NEW(struct request);
    *request = (struct request){.options = *options,
                                .version = options->pinned,
                                .body.limit = REQUEST_MOST_BYTES,
                                .refusal.limit = 64 * KIB,
                                .http = http};
    request->options.key = must_copy(options->key);
    request->options.query = must_copy(options->query);
    return *vector_add(&http->requests) = request;
}

static void end_attempt(struct request *request)
{
    struct http *http = request->http;
    if (request->easy) {
        struct sigaction before = ignore_broken_pipes();
        curl_multi_remove_handle(http->multi, request->easy);
        sigaction(SIGPIPE, &before, NULL);
        curl_easy_cleanup(TAKE(request->easy));
        http->in_flight -= !request->options.drained;
        http->bytes += request->received - request->received_before;
    }
    curl_slist_free_all(TAKE(request->headers));
    request->paused = false;
}

static void retire(struct request *request)
{
    struct http *http = request->http;
    size_t kept = 0;
    FOR_EACH (other, &http->requests)
        if (*other != request)
            http->requests.items[kept++] = *other;
    http->requests.count = kept;
    request->done = true;
}

void request_free(struct request *request)
{
    if (!request)
        return;
    end_attempt(request);
    if (!request->done)
        retire(request);
    free((char *)request->options.key);
    free((char *)request->options.query);
    buffer_release(&request->body);
    buffer_release(&request->refusal);
    facts_release(&request->metadata);
    reply_release(&request->reply);
    free(request);
}

void request_drain(struct request *request)
{
    buffer_truncate(&request->body, 0);
    if (request->paused) {
        request->paused = false;
        request->heard_at = time_monotonic();
        curl_easy_pause(request->easy, CURLPAUSE_CONT);
    }
}

int64_t http_pause_after(int failures)
{
    int64_t pause = MIN(FIRST_PAUSE << MIN(failures, 16), LONGEST_PAUSE), now = time_monotonic();
    /* The clock's last digits spread the retries of requests that failed together. */
    return pause - (int64_t)(hash_bytes(&now, sizeof now) % (uint64_t)(pause / 2));
}

static void retry_or_retire(struct request *request)
{
    struct http *http = request->http;
    int64_t retries = http->exhausted >= HOPELESS ? 0 : http->options.retries;
    if (request->received > request->received_before && !request->options.query)
        request->failures = 0;
    if (request->fault != FAULT_PASSING) {
        http->exhausted = 0;
        http->allowed = MIN(http->allowed + 1, MOST_IN_FLIGHT);
        retire(request);
    } else if (request->failures < MIN(retries, request->options.optional ? 1 : retries)) {
        request->due_at =
            time_monotonic() + MAX(http_pause_after(request->failures), request->reply.retry_after);
        request->failures++;
    } else {
        if (request->failures)
            error_set(&request->error, "%s, after %d attempts", request->error.message,
                      request->failures + 1);
        http->exhausted++;
        retire(request);
    }
}

static void conclude(struct request *request, CURLcode result)
{
    struct http *http = request->http;
    end_attempt(request);
    if (request->reply.status == 429 || request->reply.status == 503)
        http->allowed = MAX(http->allowed / 2, FEWEST_IN_FLIGHT);
    if (!request_conclude(request, result))
        retry_or_retire(request);
}

static void begin_attempt(struct request *request)
{
    struct http *http = request->http;
    if (!request_attempt(request, http->options.stall)) {
        retry_or_retire(request);
        return;
    }
    curl_easy_setopt(request->easy, CURLOPT_NOSIGNAL, 1L);
    curl_multi_add_handle(http->multi, request->easy);
    http->in_flight += !request->options.drained;
}

/* True if one of them has failed already. */
static bool start_due(struct http *http)
{
    size_t before = http->requests.count;
    int64_t now = time_monotonic();
    for (size_t i = 0; i < http->requests.count;) {
        struct request *request = http->requests.items[i];
        if (!request->easy && now >= request->due_at &&
            (http->in_flight < http->allowed || request->options.drained))
            begin_attempt(request);
        i += !request->done;
    }
    return http->requests.count < before;
}

static void break_off_stalled(struct http *http)
{
    int64_t now = time_monotonic();
    for (size_t i = 0; i < http->requests.count;) {
        struct request *request = http->requests.items[i];
        if (request->easy && !request->paused && now - request->heard_at > http->options.stall)
            conclude(request, CURLE_OPERATION_TIMEDOUT);
        i += !request->done;
    }
}

static void transfer(struct http *http)
{
    int left;
    curl_multi_perform(http->multi, &left);
    for (CURLMsg *message; (message = curl_multi_info_read(http->multi, &left));) {
        char *request = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &request);
        conclude((struct request *)request, message->data.result);
    }
}

void http_wait(struct http *http, struct pollfd *fds, size_t count, int64_t timeout)
{
    int milliseconds = (int)(timeout / 1000);
    if (!http->requests.count) {
        poll(fds, count, milliseconds);
        return;
    }
    GUARD(free) struct curl_waitfd *waits = must_allocate(count, sizeof *waits);
    for (size_t i = 0; i < count; i++)
        waits[i] = (struct curl_waitfd){
            fds[i].fd, (short)(CURL_WAIT_POLLIN | (fds[i].events & POLLOUT ? CURL_WAIT_POLLOUT : 0))};
    struct sigaction before = ignore_broken_pipes();
    curl_multi_poll(http->multi, waits, count, start_due(http) ? 0 : milliseconds, NULL);
    transfer(http);
    break_off_stalled(http);
    sigaction(SIGPIPE, &before, NULL);
}

bool http_finish(struct request *request, struct error *error)
{
    while (!request->done && !stop_requested())
        http_wait(request->http, NULL, 0, SECOND / 20);
    if (!request->done)
        return failure(error, "stopped");
    return !request->fault || failure(error, "%s", request->error.message);
}

uint64_t http_bytes_received(const struct http *http)
{
    return http->bytes;
}
