/* One request, over as many attempts as it takes. It reads an object of a service, or sends a message. A
 * broken read resumes where it broke, at the same version of the object. */
#pragma once

#include "base/backoff.h"
#include "base/buffer.h"
#include "net/reply.h"

#include <curl/curl.h>

/* A drained request waits while its body holds this much. */
#define REQUEST_WINDOW MIB
#define REQUEST_MOST_BYTES (256 * MIB)

struct request;

/* A request to a URL whose whole answer is wanted, whatever its status. It follows no redirect. */
struct http_message {
    const char *url;
    const char *method; /* NULL for POST with a content type, and GET without */
    text_list headers;
    /* The body is `size` bytes, from `bytes` or else from the start of `fd`. */
    const char *content_type; /* NULL for no body */
    const void *bytes;
    int fd;
    uint64_t size;
    bool is_local;   /* the server is on this machine or its link, where no proxy reaches */
    bool asks_first; /* the server may refuse the body before it is sent */

    uint64_t most_answer; /* in bytes; 0 for a MiB */
    /* Limits on each attempt, of which 0 is none: on the whole, and on the silence after a whole body. */
    int64_t timeout, answer_stall;
    const char *authorities;       /* as for easy_handle_new */
    const char *certificate, *key; /* files of the client's own; or NULL */

    /* Both may be NULL. `goes_on` is asked many times a second, and false gives the request up; without it a
     * stop does. `review` sees each attempt that is over, and may change its `fault` and `error`. */
    bool (*goes_on)(void *context);
    void (*review)(struct request *request, void *context);
    void *context;
};

struct request_options {
    struct service *service;
    const char *key, *query;            /* as in struct call; copied */
    uint64_t offset, size;              /* a size of 0 reads to the end */
    struct version pinned;              /* zeroed for whatever version is there */
    bool drained;                       /* the owner takes the body as it arrives */
    bool optional;                      /* worth one retry at most */
    const struct http_message *message; /* in place of all of the above; not copied */
};

struct request {
    struct request_options options;
    bool done;
    enum fault fault;
    struct error error;
    struct buffer body;
    struct version version;
    struct facts metadata;
    bool ignores_ranges; /* the server sends the whole object whatever is asked */
    uint64_t received;
    /* Of the last attempt. A status can come even if the connection then breaks; it is 0 if none did. */
    struct reply reply;
    CURLcode result;
    char detail[CURL_ERROR_SIZE]; /* libcurl's words, which may name the host; or "" */

    /* The rest belongs to net/. */
    struct http *http;
    CURL *easy; /* during an attempt */
    struct curl_slist *headers;
    struct buffer refusal;
    struct backoff backoff;
    uint64_t to_skip, received_before, sent;
    int64_t credentials, due_at, heard_at;
    int recoveries;
    bool inspected, paused, satisfied;
};

/* For http.c. An attempt sets up `easy`, or else sets `fault`. Once it is over, request_conclude sets
 * `fault`, and says whether to go on at once whatever that is. */
bool request_attempt(struct request *request, int64_t stall);
bool request_conclude(struct request *request);

/* For request.c: what is particular to a message. */
void message_set_up(struct request *request);
