#include "base/system/json_stream.h"

#include "base/buffer.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <unistr.h>

enum { CHUNK_BYTES = 1 << 16, PATIENCE_MS = 100 };

struct json_stream {
    int fd, failure; /* errno of a failed read */
    bool started;
    _Atomic bool interrupted;
    size_t line, at, end;
    struct buffer item;
    char chunk[CHUNK_BYTES + 1];
};

struct json_stream *json_stream_open(const char *path, struct error *error)
{
    int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : dup(STDIN_FILENO);
    if (fd < 0) {
        error_set_errno(error, "%s", path);
        return NULL;
    }
    struct json_stream *stream = NEW(struct json_stream);
    stream->fd = fd;
    stream->line = 1;
    stream->item.limit = JSON_STREAM_MOST_BYTES;
    return stream;
}

void json_stream_close(struct json_stream *stream)
{
    if (!stream)
        return;
    close(stream->fd);
    buffer_release(&stream->item);
    free(stream);
}

void json_stream_interrupt(struct json_stream *stream)
{
    stream->interrupted = true;
}

static ssize_t read_chunk(struct json_stream *stream)
{
    while (!stream->interrupted)
        if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){stream->fd, POLLIN}, 1, PATIENCE_MS)))
            return TEMP_FAILURE_RETRY(read(stream->fd, stream->chunk, CHUNK_BYTES));
    return 0;
}

/* The next byte, not yet taken; EOF at the end. */
static int peek(struct json_stream *stream)
{
    if (stream->at == stream->end) {
        ssize_t got = read_chunk(stream);
        stream->failure = got < 0 ? errno : 0;
        stream->at = 0;
        stream->end = (size_t)MAX(got, 0);
        stream->chunk[stream->end] = '\0';
    }
    return stream->at < stream->end ? (uint8_t)stream->chunk[stream->at] : EOF;
}

static void take(struct json_stream *stream, size_t count)
{
    buffer_append(&stream->item, stream->chunk + stream->at, count);
    stream->at += count;
}

static void take_line(struct json_stream *stream)
{
    for (int next; (next = peek(stream)) != EOF && next != '\n';)
        take(stream, MAX(strcspn(stream->chunk + stream->at, "\n"), 1));
}

struct json_scan {
    bool began_line, in_string, escaped, after_newline, ended;
    int64_t depth;
};

/* Gives how many bytes of the chunk belong to the object. It ends early at a sign that it was cut short: a
 * line that ends inside a string, or, if the object began a line, a later line that begins with a brace. */
static size_t scan_object(struct json_stream *stream, struct json_scan *state)
{
    struct json_scan scan = *state;
    const char *start = stream->chunk + stream->at, *at = start, *end = stream->chunk + stream->end;
    while (at < end && !scan.ended) {
        /* Most bytes are in strings. The NUL after the chunk stops this. */
        while (scan.in_string && !scan.escaped && *at > '"' && *at != '\\')
            at++;
        if (at == end)
            break;
        char next = *at;
        if ((scan.ended =
                 scan.in_string ? next == '\n' : next == '{' && scan.after_newline && scan.began_line))
            break;
        at++;
        if (scan.in_string) {
            scan.in_string = scan.escaped || next != '"';
            scan.escaped = !scan.escaped && next == '\\';
            continue;
        }
        scan.in_string = next == '"';
        scan.after_newline = next == '\n';
        stream->line += scan.after_newline;
        scan.depth += (next == '{') - (next == '}');
        scan.ended = !scan.depth;
    }
    *state = scan;
    return (size_t)(at - start);
}

static void take_object(struct json_stream *stream, bool began_line)
{
    for (struct json_scan scan = {.began_line = began_line}; !scan.ended && peek(stream) != EOF;)
        take(stream, scan_object(stream, &scan));
}

static bool check_encoding(struct json_stream *stream, struct error *error)
{
    stream->started = true;
    peek(stream);
    stream->at = (size_t)(text_skip_bom(stream->chunk) - stream->chunk);
    const char *bad = (const char *)u8_check((uint8_t *)stream->chunk, stream->end);
    bool starts_badly = bad && bad < stream->chunk + 2; /* a later bad byte spoils only its own item */
    return (!starts_badly && !memchr(stream->chunk, 0, MIN(stream->end, 64))) ||
           failure(error, "is not UTF-8 text; if it is compressed or in UTF-16, convert it first");
}

enum json_step json_stream_next(struct json_stream *stream, struct json_item *item, struct error *error)
{
    if (!stream->started && !check_encoding(stream, error))
        return JSON_UNREADABLE;
    int next, previous = '\n';
    /* Files that were joined may have a byte order mark between objects. */
    for (; (next = peek(stream)) > 0 && strchr(" \t\r\n,[]\x1a\x1e\xef\xbb\xbf", next); previous = next) {
        stream->line += next == '\n';
        stream->at++;
    }
    buffer_truncate(&stream->item, 0);
    item->line = stream->line;
    if (next == '{')
        take_object(stream, previous == '\n');
    else if (next != EOF)
        take_line(stream);

    item->text = buffer_text(&stream->item);
    item->size = stream->item.size;
    if (stream->failure)
        error_set(error, "%s", strerror(stream->failure));
    else if (next != '{')
        error_set(error, "expected a JSON object");
    else if (stream->item.overflowed)
        error_set(error, "longer than the limit of %d MiB", (int)(JSON_STREAM_MOST_BYTES / MIB));
    else
        return JSON_ITEM;
    return stream->failure ? JSON_UNREADABLE : next == EOF ? JSON_END : JSON_BAD_ITEM;
}

bool json_stream_peek_line(const struct json_stream *stream, struct json_item *item)
{
    const char *start = stream->chunk + stream->at;
    start += *start == '\r';
    if (start[0] != '\n' || start[1] != '{')
        return false;
    start++;
    const char *end = strchr(start, '\n');
    if (!end)
        return false;
    end -= end[-1] == '\r';
    *item = (struct json_item){start, (size_t)(end - start), stream->line + 1};
    return end[-1] == '}';
}

void json_stream_take_line(struct json_stream *stream, const struct json_item *item)
{
    stream->at = (size_t)(item->text + item->size - stream->chunk);
    stream->line = item->line;
}

bool json_stream_is_dry(const struct json_stream *stream)
{
    const char *object = strchr(stream->chunk + stream->at, '{');
    return !(object && strchr(object, '\n')) && !poll(&(struct pollfd){stream->fd, POLLIN}, 1, PATIENCE_MS);
}
