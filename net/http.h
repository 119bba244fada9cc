/* The one HTTP client: many requests at once, over connections that are used again. Transient faults are
 * retried as backoff.h says, and throttling halves the number in flight; denied access and an archived or
 * missing object are not retried. Nothing moves but in http_wait. */
#pragma once

#include "net/request.h"

#include <poll.h>

struct http_options {
    int64_t retries; /* of one request, without progress in between */
    int64_t stall;   /* how long a server may be silent; 0 for no limit */
};

struct http;
/* libcurl is not started until the first request. */
struct http *http_new(struct http_options options);
/* After every request has been freed. */
void http_free(struct http *http);
DEFINE_GUARD(struct http *, http_free)

/* The service that a URL names, which `http` keeps, and the key within it. */
struct service *http_locate(struct http *http, struct arena *arena, const char *url, const char **key,
                            struct error *error);

struct request *http_get(struct http *http, const struct request_options *options);
/* Cancels the request, if it is not done. */
void request_free(struct request *request);
DEFINE_GUARD(struct request *, request_free)
/* Empties the body of a drained request, and lets it go on. */
void request_drain(struct request *request);

/* Moves the requests on; returns when something has happened to one or to the descriptors, or after
 * `timeout`. It does not say which descriptors are ready. */
void http_wait(struct http *http, struct pollfd *fds, size_t count, int64_t timeout);
/* Waits for one request. False with `error` set if it failed, or a stop was asked for. */
MUST_CHECK bool http_finish(struct request *request, struct error *error);
/* Sends a message and waits, through any retries, until it is over or given up. It succeeded unless `fault`
 * is set; the body is the answer's in either case. */
struct request *http_send(struct http *http, const struct http_message *message);
/* Of all bodies so far. */
uint64_t http_bytes_received(const struct http *http);
