/* Bytes that are read forwards, block by block, without copying. A decoder embeds a stream as its first
 * member and reads from another one. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct block {
    const uint8_t *bytes;
    size_t size;
};

enum stream_state {
    STREAM_OPEN,
    STREAM_ENDED,
    STREAM_CUT,     /* it ended before its format says it should; the bytes so far are good */
    STREAM_DAMAGED, /* the bytes so far cannot be trusted; `error` says why */
};

struct stream {
    /* Gives the next block, which holds until the next call, or sets `state` and gives an empty one. */
    struct block (*produce)(struct stream *stream);
    void (*release)(struct stream *stream); /* may be NULL */
    enum stream_state state;
    struct error error;
    struct buffer peeked;
    struct block held[2]; /* produced and not yet read */
};

/* Empty at the end; `state` then says how the stream ended. */
struct block stream_read(struct stream *stream);
/* The first bytes of an unread stream, which stay to be read. Fewer than STREAM_PEEK only at its end. */
enum { STREAM_PEEK = 512 };
struct block stream_peek(struct stream *stream);
/* Appends the rest. False if that is more than the buffer takes, or damaged. */
MUST_CHECK bool stream_collect(struct stream *stream, struct buffer *out);

/* For `return` in a producer. */
struct block stream_end(struct stream *stream, enum stream_state state);
struct block stream_fail(struct stream *stream, const char *format, ...) PRINTF_LIKE(2, 3);
/* For a decoder whose input ran out: it is cut unless `complete`, and damaged if its input was. */
struct block stream_end_with(struct stream *stream, const struct stream *input, bool complete);

/* Over bytes that outlive the stream. */
struct stream *stream_from_memory(const void *bytes, size_t size);
/* Over a file from its start. The descriptor must outlive the stream. */
struct stream *stream_from_file(int fd);
void stream_free(struct stream *stream);
DEFINE_GUARD(struct stream *, stream_free)
