/* The body that a request sends, and the answer that it takes whole. */
#include "base/system/file.h"
#include "net/request.h"

static size_t give_body(char *out, size_t one, size_t count, void *context)
{
    struct request *request = context;
    const struct http_message *message = request->options.message;
    size_t size = MIN(one * count, message->size - request->sent);
    if (message->bytes)
        memcpy(out, (const char *)message->bytes + request->sent, size);
    else if (fd_read_at(message->fd, out, size, request->sent) != (ssize_t)size)
        return CURL_READFUNC_ABORT;
    request->sent += size;
    request->heard_at = time_monotonic();
    return size;
}

/* libcurl starts the body again when a connection that it had kept turns out to be closed. */
static int seek_body(void *context, curl_off_t offset, int origin UNUSED)
{
    ((struct request *)context)->sent = (uint64_t)offset;
    return CURL_SEEKFUNC_OK;
}

void message_set_up(struct request *request)
{
    const struct http_message *message = request->options.message;
    CURL *easy = request->easy;
    request->sent = 0;
    request->body.limit = message->most_answer ?: MIB;
    curl_easy_setopt(easy, CURLOPT_SSLCERT, message->certificate);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, message->key);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(message->timeout / 1000));
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, message->method);
    if (message->is_local) {
        /* What is that near connects at once, or is not there. */
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
        curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 1L);
    }
    if (!message->content_type)
        return;
    GUARD(free) char *type = must_format("Content-Type: %s", message->content_type);
    request->headers = curl_slist_append(request->headers, type);
    if (!message->asks_first)
        request->headers = curl_slist_append(request->headers, "Expect:");
    curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, message->method ?: "POST");
    curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)message->size);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_body);
    curl_easy_setopt(easy, CURLOPT_READDATA, request);
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, seek_body);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, request);
}
