#include "net/http.h"

#include "base/stop.h"
#include "base/time.h"
#include "net/handle.h"

enum {
    FEWEST_IN_FLIGHT = 4,
    MOST_IN_FLIGHT = 128,
    /* After this many requests in a row have run out of retries, the rest get none until one succeeds. */
    HOPELESS = 64,
};

struct http {
    struct http_options options;
    CURLM *multi;
    struct map services;
    VECTOR(struct request *) requests; /* not done, oldest first */
    size_t in_flight, allowed, exhausted;
    uint64_t bytes;
};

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
        GUARD(sigpipe_release) sigset_t usual = sigpipe_hold();
        curl_multi_cleanup(http->multi);
    }
    services_release(&http->services);
    vector_release(&http->requests);
    free(http);
}

struct service *http_locate(struct http *http, struct arena *arena, const char *url, const char **key,
                            struct error *error)
{
    return services_locate(&http->services, arena, url, key, error);
}

struct request *http_get(struct http *http, const struct request_options *options)
{
    if (!http->multi) {
        http->multi = multi_handle_new();
        curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, 2L * MOST_IN_FLIGHT);
    }
    struct request *request = NEW(struct request);
    *request = (struct request){.options = *options,
                                .version = options->pinned,
                                .body.limit = REQUEST_MOST_BYTES,
                                .refusal.limit = 64 * KIB,
                                .backoff = BACKOFF_WAITING,
                                .http = http};
    request->options.key = must_copy(options->key);
    request->options.query = must_copy(options->query);
    return *vector_add(&http->requests) = request;
}

static void end_attempt(struct request *request)
{
    struct http *http = request->http;
    if (request->easy) {
        GUARD(sigpipe_release) sigset_t usual = sigpipe_hold();
        curl_multi_remove_handle(http->multi, request->easy);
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
    vector_keep(other, &http->requests, *other != request);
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

static void retry_or_retire(struct request *request)
{
    struct http *http = request->http;
    int64_t retries = http->exhausted >= HOPELESS ? 0 : http->options.retries;
    if (request->options.optional)
        retries = MIN(retries, 1);
    if (request->received > request->received_before && !request->options.query)
        request->backoff.failures = 0;
    if (request->fault != FAULT_TRANSIENT) {
        http->exhausted = 0;
        http->allowed = MIN(http->allowed + 1, MOST_IN_FLIGHT);
        retire(request);
    } else if (request->backoff.failures < retries) {
        request->due_at = time_monotonic() + backoff_next(&request->backoff, request->reply.retry_after);
    } else {
        if (request->backoff.failures)
            error_set(&request->error, "%s, after %d attempts", request->error.message,
                      (int)request->backoff.failures + 1);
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
    request->result = result;
    if (!request_conclude(request))
        retry_or_retire(request);
}

static void begin_attempt(struct request *request)
{
    struct http *http = request->http;
    if (!request_attempt(request, http->options.stall)) {
        retry_or_retire(request);
        return;
    }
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

static bool has_stalled(const struct request *request, int64_t now)
{
    const struct http_message *message = request->options.message;
    bool awaits_answer = message && request->sent && request->sent == message->size;
    int64_t limit = awaits_answer ? message->answer_stall : request->http->options.stall;
    return request->easy && !request->paused && limit && now - request->heard_at > limit;
}

static void break_off_stalled(struct http *http)
{
    int64_t now = time_monotonic();
    for (size_t i = 0; i < http->requests.count;) {
        struct request *request = http->requests.items[i];
        if (has_stalled(request, now))
            conclude(request, CURLE_OPERATION_TIMEDOUT);
        i += !request->done;
    }
}

static void move_bytes(struct http *http)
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
    GUARD(sigpipe_release) sigset_t usual = sigpipe_hold();
    curl_multi_poll(http->multi, waits, count, start_due(http) ? 0 : milliseconds, NULL);
    move_bytes(http);
    break_off_stalled(http);
}

static bool may_go_on(const struct http_message *message)
{
    return message && message->goes_on ? message->goes_on(message->context) : !stop_requested();
}

bool http_finish(struct request *request, struct error *error)
{
    while (!request->done && may_go_on(request->options.message))
        http_wait(request->http, NULL, 0, SECOND / 20);
    if (!request->done)
        return failure(error, "stopped");
    return !request->fault || failure(error, "%s", request->error.message);
}

struct request *http_send(struct http *http, const struct http_message *message)
{
    struct request *request = http_get(http, &(struct request_options){.message = message});
    if (!http_finish(request, &request->error) && !request->done)
        request->fault = FAULT_TRANSIENT;
    return request;
}

uint64_t http_bytes_received(const struct http *http)
{
    return http->bytes;
}
