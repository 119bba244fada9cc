/* One attempt at one request, which the caller waits for. Whether to try again is the caller's affair. For
 * many reads at once, see http.h. */
#pragma once

#include "base/buffer.h"
#include "net/handle.h"
#include "net/reply.h"

/* The way to one server, kept open between transfers. Zeroed, it is ready. For one thread at a time. */
struct http_connection {
    const char *authorities;       /* as for easy_handle_new */
    const char *certificate, *key; /* files of the client's own; or NULL */
    CURL *easy;
    CURLM *multi;
};
void http_connection_close(struct http_connection *connection);
#define http_connection_close_guard http_connection_close

struct transfer {
    const char *url;
    const char *method; /* NULL for POST with a content type, and GET without */
    text_list headers;
    /* The body is `size` bytes, from `bytes` or else from the start of `fd`. */
    const char *content_type; /* NULL for no body */
    const void *bytes;
    int fd;
    uint64_t size;
    bool asks_first; /* the server may refuse the body before it is sent */

    /* Limits, of which 0 is none: on the whole; on a silence; and on the silence after a whole body. */
    int64_t timeout, stall, answer_stall;
    /* Asked every `ask_every`, or fifth of a second; false gives the transfer up. NULL goes on until a stop
     * is asked for. */
    bool (*goes_on)(void *context);
    void *context;
    int64_t ask_every;
};

enum transfer_end {
    TRANSFER_ANSWERED, /* with any status */
    TRANSFER_BROKEN,
    TRANSFER_STALLED, /* or out of time */
    TRANSFER_GIVEN_UP,
    TRANSFER_UNREADABLE, /* the body's file */
    TRANSFER_TOO_LARGE,  /* the answer's body */
};

/* Declare one with the limit of its body. It may serve several transfers in turn. */
struct http_answer {
    struct buffer body;
    enum transfer_end end;
    struct reply reply; /* a status can come even if the transfer then breaks; 0 if none did */
    CURLcode result;
    char detail[CURL_ERROR_SIZE]; /* libcurl's words, which may name the host; or "" */
};
void http_answer_release(struct http_answer *answer);
#define http_answer_release_guard http_answer_release

/* True if the whole answer came. */
bool transfer_run(struct http_connection *connection, const struct transfer *transfer,
                  struct http_answer *answer);
/* Why it did not, in words that hold nothing of the URL. */
const char *http_answer_trouble(const struct http_answer *answer);
