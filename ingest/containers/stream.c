#include "ingest/containers/stream.h"

#include "base/system/file.h"

#include <errno.h>

static struct block produce(struct stream *stream)
{
    struct block block = {0};
    while (!block.size && stream->state == STREAM_OPEN)
        block = stream->produce(stream);
    return block;
}

struct block stream_read(struct stream *stream)
{
    for (size_t i = 0; i < COUNT_OF(stream->held); i++) {
        struct block block = stream->held[i];
        stream->held[i].size = 0;
        if (block.size)
            return block;
    }
    return produce(stream);
}

struct block stream_peek(struct stream *stream)
{
    if (stream->held[0].size)
        return stream->held[0];
    struct block block = produce(stream);
    if (block.size >= STREAM_PEEK)
        return stream->held[0] = block;
    stream->peeked.limit = STREAM_PEEK;
    for (; block.size; block = produce(stream)) {
        size_t taken = MIN(block.size, STREAM_PEEK - stream->peeked.size);
        buffer_append(&stream->peeked, block.bytes, taken);
        stream->held[1] = (struct block){block.bytes + taken, block.size - taken};
        if (stream->peeked.size == STREAM_PEEK)
            break;
    }
    return stream->held[0] =
               (struct block){(const uint8_t *)buffer_text(&stream->peeked), stream->peeked.size};
}

bool stream_collect(struct stream *stream, struct buffer *out)
{
    for (struct block block; (block = stream_read(stream)).size;)
        if (!buffer_append(out, block.bytes, block.size))
            return false;
    return stream->state != STREAM_DAMAGED;
}

struct block stream_end(struct stream *stream, enum stream_state state)
{
    stream->state = state;
    return (struct block){0};
}

struct block stream_fail(struct stream *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vset(&stream->error, format, arguments);
    va_end(arguments);
    return stream_end(stream, STREAM_DAMAGED);
}

struct block stream_end_with(struct stream *stream, const struct stream *input, bool complete)
{
    if (input->state == STREAM_DAMAGED)
        return stream_fail(stream, "%s", input->error.message);
    return stream_end(stream, complete ? STREAM_ENDED : STREAM_CUT);
}

struct memory_stream {
    struct stream stream;
    struct block all;
};

static struct block produce_all(struct stream *stream)
{
    stream->state = STREAM_ENDED;
    return ((struct memory_stream *)stream)->all;
}

struct stream *stream_from_memory(const void *bytes, size_t size)
{
    struct memory_stream *memory = NEW(struct memory_stream);
    *memory = (struct memory_stream){.stream.produce = produce_all, .all = {bytes, size}};
    return &memory->stream;
}

struct file_stream {
    struct stream stream;
    int fd;
    uint64_t position;
    uint8_t block[128 << 10];
};

static struct block produce_from_file(struct stream *stream)
{
    struct file_stream *file = (struct file_stream *)stream;
    ssize_t got = fd_read_at(file->fd, file->block, sizeof file->block, file->position);
    if (got < 0)
        return stream_fail(stream, "cannot read it: %s", strerror(errno));
    file->position += got;
    return got ? (struct block){file->block, got} : stream_end(stream, STREAM_ENDED);
}

struct stream *stream_from_file(int fd)
{
    struct file_stream *file = must_resize(NULL, 1, sizeof *file);
    file->stream = (struct stream){.produce = produce_from_file};
    file->fd = fd;
    file->position = 0;
    return &file->stream;
}

void stream_free(struct stream *stream)
{
    if (!stream)
        return;
    if (stream->release)
        stream->release(stream);
    buffer_release(&stream->peeked);
    free(stream);
}
