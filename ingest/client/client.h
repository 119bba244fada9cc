/* The client of `epicore serve`: one request at a time, over a connection that is used again. Every request
 * of the API may be repeated, so transient faults are retried with a growing pause. */
#pragma once

#include "net/http.h"
#include "record/json.h"

struct client_options {
    const char *url;          /* "https://epicore.example:8080", with a path if a proxy adds one */
    struct http_options http; /* a `stall` of 0 is 30 s */
    /* Called many times a second during a request, or a pause between attempts; false gives it up. May be
     * NULL. */
    bool (*tick)(void *context);
    void *context;
};

struct client;
/* Copies the URL, and makes no request. NULL if the URL or $EPICORE_TOKEN is unfit. */
struct client *client_new(const struct client_options *options, struct error *error);
void client_free(struct client *client);
DEFINE_GUARD(struct client *, client_free)
/* The URL, with no credentials and no final slash: fit for messages and links. */
const char *client_url(const struct client *client);

struct client_request {
    const char *method;       /* NULL for POST with a body, and GET without */
    const char *path;         /* "/api/v1/...", with its query, encoded */
    const char *content_type; /* NULL for JSON with `json`, else application/octet-stream */
    /* The body is one of these, or none. */
    const json_t *json;
    const void *bytes;
    size_t size;
    const char *file; /* a path; streamed, in bounded memory */
};

/* The body of a 2xx answer, as a new reference; JSON null if it was empty. Otherwise NULL, with an error that
 * names the server, the cause and the cure, and never the token. It ends early on stop_requested(). */
json_t *client_call(struct client *client, const struct client_request *request, struct error *error);

/* Why the last call failed. FAULT_TRANSIENT: the server is down or busy, so keep the data and try later.
 * FAULT_DENIED: it refuses the token. FAULT_MISSING, FAULT_OTHER: the same request would fail again. */
enum fault client_fault(const struct client *client);
/* The HTTP status of the last answer; 0 if there was none. 400, 413 and 422 blame the data alone. */
long client_status(const struct client *client);
