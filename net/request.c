#include "net/request.h"

#include "base/text.h"
#include "base/time.h"
#include "net/handle.h"

#include <inttypes.h>

enum { MOST_RECOVERIES = 3, MOST_REDIRECTS = 8, SLOWEST_BYTES_A_SECOND = 256 };
static const char TOO_LARGE[] = "the answer is too large";

static uint64_t position_of(const struct request *request)
{
    return request->options.offset + request->received;
}

static bool refuse(struct request *request, enum fault fault, const char *reason)
{
    request->fault = fault;
    return failure(&request->error, "%s", reason);
}

static bool has_contents(const struct reply *reply)
{
    return reply->status == 200 || reply->status == 206;
}

/* Checks that an answer with contents continues what has been received. */
static bool inspect(struct request *request)
{
    struct reply *reply = &request->reply;
    request->inspected = true;
    request->to_skip = 0;
    if (reply->status == 200) {
        reply->version.size = reply->length;
        request->ignores_ranges = true;
        request->to_skip = position_of(request);
    } else if (!reply->range_start.known || (uint64_t)reply->range_start.value != position_of(request)) {
        return refuse(request, FAULT_OTHER, "the server sent other bytes than those asked for");
    }
    if (versions_conflict(&request->version, &reply->version))
        return refuse(request, FAULT_CHANGED, "it changed while it was being read");
    reply->version.size = reply->version.size.known ? reply->version.size : request->version.size;
    request->version = reply->version;
    facts_release(&request->metadata);
    facts_append(&request->metadata, &reply->metadata);
    return true;
}

static size_t take_header(char *bytes, size_t one, size_t size, void *context)
{
    struct request *request = context;
    request->heard_at = time_monotonic();
    reply_read_header(&request->reply, bytes, one * size);
    return one * size;
}

static size_t take_body(char *bytes, size_t one, size_t count, void *context)
{
    struct request *request = context;
    size_t size = one * count;
    request->heard_at = time_monotonic();
    if (request->options.message)
        return buffer_append(&request->body, bytes, size) ? size : refuse(request, FAULT_OTHER, TOO_LARGE);
    if (!has_contents(&request->reply))
        return buffer_append(&request->refusal, bytes, size) ? size : 0;
    if (!request->inspected && !inspect(request))
        return 0;
    if (request->options.drained && request->body.size >= REQUEST_WINDOW) {
        request->paused = true;
        return CURL_WRITEFUNC_PAUSE;
    }
    size_t skipped = MIN(size, request->to_skip), kept = size - skipped;
    if (request->options.size)
        kept = MIN(kept, request->options.size - request->received);
    if (!buffer_append(&request->body, bytes + skipped, kept))
        return refuse(request, FAULT_OTHER, TOO_LARGE);
    request->to_skip -= skipped;
    request->received += kept;
    request->satisfied = skipped + kept < size;
    return request->satisfied ? 0 : size;
}

static void describe_range(const struct request *request, struct call *call)
{
    const struct request_options *options = &request->options;
    if (options->size)
        call->range = arena_format(&call->arena, "bytes=%" PRIu64 "-%" PRIu64, position_of(request),
                                   options->offset + options->size - 1);
    else if (position_of(request))
        call->range = arena_format(&call->arena, "bytes=%" PRIu64 "-", position_of(request));
    /* A weak tag never satisfies If-Match; inspect() compares it instead. */
    if (*request->version.etag && !text_starts_with(request->version.etag, "W/"))
        call->if_match = request->version.etag;
    if (call->range)
        *vector_add(&call->headers) = arena_format(&call->arena, "Range: %s", call->range);
    if (call->if_match)
        *vector_add(&call->headers) = arena_format(&call->arena, "If-Match: %s", call->if_match);
}

static void open_handle(struct request *request, const char *url, const text_list *headers,
                        const char *authorities)
{
    CURL *easy = request->easy = easy_handle_new(authorities);
    FOR_EACH (header, headers)
        request->headers = curl_slist_append(request->headers, *header);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, request);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, request->detail);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, request);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, request);
}

static void set_up_read(struct request *request, int64_t stall)
{
    CURL *easy = request->easy;
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, (long)SLOWEST_BYTES_A_SECOND);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)(4 * stall / SECOND));
    if (request->options.drained)
        curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 256L << 10);
    /* A blob service's key may hold "/../", and its signed headers must go to no other host. */
    bool web = !request->options.service->list_query;
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, (long)!web);
    curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, (long)web);
    curl_easy_setopt(easy, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
}

static void begin_read(struct request *request, int64_t stall)
{
    struct service *service = request->options.service;
    struct call call = {.key = request->options.key, .query = request->options.query};
    describe_range(request, &call);
    if (service->prepare(service, &call, &request->error)) {
        open_handle(request, call.url, &call.headers, service->authorities);
        set_up_read(request, stall);
    } else {
        request->fault = FAULT_TRANSIENT;
    }
    request->credentials = call.credentials;
    vector_release(&call.headers);
    arena_release(&call.arena);
}

bool request_attempt(struct request *request, int64_t stall)
{
    const struct http_message *message = request->options.message;
    if (request->options.query || message) {
        /* Such an answer is made anew for each request, so it cannot be resumed. */
        buffer_truncate(&request->body, 0);
        request->received = 0;
        request->version = (struct version){0};
    }
    request->fault = FAULT_NONE;
    request->inspected = request->paused = request->satisfied = false;
    request->received_before = request->received;
    request->reply.status = 0;
    request->detail[0] = '\0';
    buffer_truncate(&request->refusal, 0);

    if (message) {
        open_handle(request, message->url, &message->headers, message->authorities);
        message_set_up(request);
    } else {
        begin_read(request, stall);
    }
    if (request->easy)
        curl_easy_setopt(request->easy, CURLOPT_HTTPHEADER, request->headers);
    request->heard_at = time_monotonic();
    return !request->fault;
}

static void conclude_broken(struct request *request)
{
    CURLcode result = request->result;
    bool lasting = result == CURLE_URL_MALFORMAT || result == CURLE_UNSUPPORTED_PROTOCOL ||
                   result == CURLE_TOO_MANY_REDIRECTS || result == CURLE_PEER_FAILED_VERIFICATION ||
                   result == CURLE_SSL_CACERT_BADFILE || result == CURLE_ABORTED_BY_CALLBACK;
    /* The URL of a message may be a secret as a whole, as a webhook's is. */
    bool detailed = *request->detail && result != CURLE_URL_MALFORMAT && !request->options.message;
    const char *reason = detailed ? request->detail : curl_easy_strerror(result);
    refuse(request, lasting ? FAULT_OTHER : FAULT_TRANSIENT,
           result == CURLE_OPERATION_TIMEDOUT ? "the server stalled" : reason);
}

/* A refusal can come before the whole body has been sent, and break the connection. */
static void conclude_message(struct request *request)
{
    const struct http_message *message = request->options.message;
    if (request->reply.status >= 300)
        request->fault = reply_explain(&request->reply, NULL, &request->error);
    else if (request->result && !request->fault)
        conclude_broken(request);
    if (message->review)
        message->review(request, message->context);
}

static bool conclude_refused(struct request *request)
{
    struct reply *reply = &request->reply;
    struct service *service = request->options.service;
    if (reply->status == 416 && !versions_conflict(&request->version, &reply->version)) {
        if (!request->version.size.known)
            request->version.size = known((int64_t)position_of(request));
        if ((uint64_t)request->version.size.value <= position_of(request))
            return false;
    }
    if (reply->status == 416)
        return refuse(request, FAULT_CHANGED, "it changed while it was being read");
    reply_read_error(reply, buffer_text(&request->refusal), request->refusal.size);
    request->fault = reply_explain(reply, service, &request->error);
    struct refusal refusal = {reply->status, reply->code, reply->region, request->credentials};
    return service->recover && request->recoveries++ < MOST_RECOVERIES && service->recover(service, &refusal);
}

/* A server may send less of a range than was asked for. */
static bool conclude_whole(struct request *request)
{
    struct maybe *size = &request->version.size;
    bool all_asked_for = request->options.size && request->received == request->options.size;
    if (!size->known && (request->reply.status == 200 || !all_asked_for))
        *size = known((int64_t)(position_of(request) - request->to_skip));
    if (all_asked_for || (position_of(request) >= (uint64_t)size->value && !request->to_skip))
        return false;
    refuse(request, FAULT_TRANSIENT, "the server sent less than it has");
    return request->received > request->received_before;
}

bool request_conclude(struct request *request)
{
    CURLcode result = request->result;
    if (request->options.message) {
        conclude_message(request);
        return false;
    }
    if (request->fault || request->satisfied)
        return false;
    if (request->reply.status >= 300 && result != CURLE_TOO_MANY_REDIRECTS)
        return conclude_refused(request);
    if (result) {
        if (!request->options.size || request->received < request->options.size)
            conclude_broken(request);
        return false;
    }
    if (!has_contents(&request->reply))
        return conclude_refused(request);
    request->recoveries = 0;
    return (request->inspected || inspect(request)) && conclude_whole(request);
}
