/* Splits a file into the text of its JSON objects, whether they stand one a line, are spread over lines as jq
 * prints them, or are the items of an array. After a broken one it finds the next. */
#pragma once

#include "base/error.h"

#define JSON_STREAM_MOST_BYTES (16 * MIB) /* in one object */

struct json_stream;

/* "-" is standard input. */
struct json_stream *json_stream_open(const char *path, struct error *error);
void json_stream_close(struct json_stream *stream);
DEFINE_GUARD(struct json_stream *, json_stream_close)

struct json_item {
    const char *text; /* holds until the next call; it still has to be parsed */
    size_t size, line;
};

enum json_step {
    JSON_ITEM,
    JSON_BAD_ITEM, /* something that is no object, or too long; `line` and `error` are set; go on */
    JSON_END,
    JSON_UNREADABLE, /* `error` is set; stop */
};
enum json_step json_stream_next(struct json_stream *stream, struct json_item *item, struct error *error);

/* A shortcut for the usual file, since finding where an object ends takes a third as long as parsing it. This
 * gives the next line, if that is at hand and has a brace at each end. If it is one object, take it. If not,
 * call json_stream_next. */
bool json_stream_peek_line(const struct json_stream *stream, struct json_item *item);
void json_stream_take_line(struct json_stream *stream, const struct json_item *item);

/* For another thread: from now on the file seems to have ended, also to a call that waits for a pipe. */
void json_stream_interrupt(struct json_stream *stream);

/* Whether the next call would have to wait for the other end of a pipe. */
bool json_stream_is_dry(const struct json_stream *stream);
