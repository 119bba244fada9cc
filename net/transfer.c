#include "net/transfer.h"

#include "base/stop.h"
#include "base/system/file.h"
#include "base/time.h"

DEFINE_GUARD(struct curl_slist *, curl_slist_free_all)

struct transfer_progress {
    const struct transfer *transfer;
    struct http_answer *answer;
    uint64_t given; /* of the body, to libcurl */
    curl_off_t moved;
    int64_t moved_at;
    bool unreadable;
};

static size_t give_body(char *out, size_t one, size_t count, void *context)
{
    struct transfer_progress *progress = context;
    const struct transfer *transfer = progress->transfer;
    size_t size = MIN(one * count, transfer->size - progress->given);
    if (transfer->bytes)
        memcpy(out, (const char *)transfer->bytes + progress->given, size);
    else
        progress->unreadable = fd_read_at(transfer->fd, out, size, progress->given) != (ssize_t)size;
    progress->given += size;
    return progress->unreadable ? CURL_READFUNC_ABORT : size;
}

/* libcurl starts the body again when a connection that it had kept turns out to be closed. */
static int seek_body(void *context, curl_off_t offset, int origin UNUSED)
{
    ((struct transfer_progress *)context)->given = (uint64_t)offset;
    return CURL_SEEKFUNC_OK;
}

static size_t take_header(char *bytes, size_t one, size_t count, void *reply)
{
    reply_read_header(reply, bytes, one * count);
    return one * count;
}

static size_t take_body(char *bytes, size_t one, size_t count, void *body)
{
    return buffer_append(body, bytes, one * count) ? one * count : 0;
}

static void open_connection(struct http_connection *connection)
{
    CURL *easy = connection->easy = easy_handle_new(connection->authorities);
    connection->multi = multi_handle_new();
    curl_easy_setopt(easy, CURLOPT_SSLCERT, connection->certificate);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, connection->key);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_body);
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, seek_body);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
}

void http_connection_close(struct http_connection *connection)
{
    if (!connection->easy)
        return;
    GUARD(sigpipe_release) sigset_t usual = sigpipe_hold();
    curl_easy_cleanup(TAKE(connection->easy));
    curl_multi_cleanup(TAKE(connection->multi));
}

static struct curl_slist *list_headers(const struct transfer *transfer)
{
    struct curl_slist *headers = transfer->asks_first ? NULL : curl_slist_append(NULL, "Expect:");
    FOR_EACH (header, &transfer->headers)
        headers = curl_slist_append(headers, *header);
    GUARD(free) char *type = must_format("Content-Type: %s", transfer->content_type ?: "");
    return transfer->content_type ? curl_slist_append(headers, type) : headers;
}

static void set_up(CURL *easy, struct transfer_progress *progress, struct curl_slist *headers)
{
    const struct transfer *transfer = progress->transfer;
    curl_easy_setopt(easy, CURLOPT_URL, transfer->url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, transfer->content_type ? CURLOPT_UPLOAD : CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST,
                     transfer->method
                         ?: transfer->content_type ? "POST"
                                                   : "GET");
    curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)transfer->size);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(transfer->timeout / 1000));
    curl_easy_setopt(easy, CURLOPT_READDATA, progress);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, progress);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &progress->answer->reply);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &progress->answer->body);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, progress->answer->detail);
}

static bool has_stalled(CURL *easy, struct transfer_progress *progress)
{
    const struct transfer *transfer = progress->transfer;
    curl_off_t sent = 0, received = 0;
    int64_t now = time_monotonic();
    curl_easy_getinfo(easy, CURLINFO_SIZE_UPLOAD_T, &sent);
    curl_easy_getinfo(easy, CURLINFO_SIZE_DOWNLOAD_T, &received);
    if (sent + received != progress->moved) {
        progress->moved = sent + received;
        progress->moved_at = now;
    }
    int64_t limit = sent && (uint64_t)sent == transfer->size ? transfer->answer_stall : transfer->stall;
    return limit && now - progress->moved_at > limit;
}

static enum transfer_end end_of(const struct transfer_progress *progress, CURLcode result)
{
    return !result                              ? TRANSFER_ANSWERED
           : progress->unreadable               ? TRANSFER_UNREADABLE
           : progress->answer->body.overflowed  ? TRANSFER_TOO_LARGE
           : result == CURLE_OPERATION_TIMEDOUT ? TRANSFER_STALLED
                                                : TRANSFER_BROKEN;
}

static enum transfer_end await_end(struct http_connection *connection, struct transfer_progress *progress)
{
    const struct transfer *transfer = progress->transfer;
    int left;
    while (!curl_multi_perform(connection->multi, &left) && left) {
        if (has_stalled(connection->easy, progress))
            return TRANSFER_STALLED;
        if (transfer->goes_on ? !transfer->goes_on(transfer->context) : stop_requested())
            return TRANSFER_GIVEN_UP;
        curl_multi_poll(connection->multi, NULL, 0, (int)((transfer->ask_every ?: SECOND / 5) / 1000), NULL);
    }
    const CURLMsg *done = curl_multi_info_read(connection->multi, &left);
    progress->answer->result = done ? done->data.result : CURLE_FAILED_INIT;
    return end_of(progress, progress->answer->result);
}

bool transfer_run(struct http_connection *connection, const struct transfer *transfer,
                  struct http_answer *answer)
{
    if (!connection->easy)
        open_connection(connection);
    http_answer_release(answer);
    *answer = (struct http_answer){.body.limit = answer->body.limit};
    struct transfer_progress progress = {transfer, answer, .moved_at = time_monotonic()};
    GUARD(curl_slist_free_all) struct curl_slist *headers = list_headers(transfer);
    GUARD(sigpipe_release) sigset_t usual = sigpipe_hold();
    set_up(connection->easy, &progress, headers);
    curl_multi_add_handle(connection->multi, connection->easy);
    answer->end = await_end(connection, &progress);
    curl_multi_remove_handle(connection->multi, connection->easy);
    curl_easy_setopt(connection->easy, CURLOPT_ERRORBUFFER, NULL);
    return answer->end == TRANSFER_ANSWERED;
}

void http_answer_release(struct http_answer *answer)
{
    buffer_release(&answer->body);
    reply_release(&answer->reply);
}

const char *http_answer_trouble(const struct http_answer *answer)
{
    switch (answer->end) {
    case TRANSFER_STALLED:
        return "the server stalled";
    case TRANSFER_GIVEN_UP:
        return "stopped";
    case TRANSFER_TOO_LARGE:
        return "the answer is too large";
    default:
        return curl_easy_strerror(answer->result);
    }
}
