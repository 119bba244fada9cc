/* One GET, over as many attempts as it takes. A broken transfer resumes where it broke, at the same version
 * of the object. */
#pragma once

#include "base/buffer.h"
#include "net/reply.h"

#include <curl/curl.h>

/* A drained request waits while its body holds this much. */
#define REQUEST_WINDOW MIB
#define REQUEST_MOST_BYTES (256 * MIB)

struct request_options {
    struct service *service;
    const char *key, *query; /* as in struct call; copied */
    uint64_t offset, size;   /* a size of 0 reads to the end */
    struct version pinned;   /* zeroed for whatever version is there */
    bool drained;            /* the owner takes the body as it arrives */
    bool optional;           /* worth one retry at most */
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

    /* The rest belongs to http.c and request.c. */
    struct http *http;
    CURL *easy; /* during an attempt */
    struct curl_slist *headers;
    struct reply reply;
    struct buffer refusal;
    uint64_t to_skip, received_before;
    int64_t credentials, due_at, heard_at;
    int failures, recoveries;
    bool inspected, paused, satisfied;
    char detail[CURL_ERROR_SIZE];
};

/* For http.c. An attempt sets up `easy`, or else sets `fault`. Once it is over, request_conclude sets
 * `fault`, and says whether to go on at once whatever that is. */
bool request_attempt(struct request *request, int64_t stall);
bool request_conclude(struct request *request, CURLcode result);
