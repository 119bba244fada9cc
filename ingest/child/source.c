#include "ingest/child/source.h"

struct source {
    struct stream stream;
    struct child *child;
    const struct input *input;
    uint64_t position;
    struct buffer block;
};

/* What the pieces hold from `position` on. */
static struct block held_at(const struct input *input, uint64_t position)
{
    FOR_EACH (piece, &input->pieces) {
        uint64_t within = position - piece->offset;
        if (position >= piece->offset && within < piece->bytes.size)
            return (struct block){piece->bytes.bytes + within, piece->bytes.size - within};
    }
    return (struct block){0};
}

uint64_t source_bytes_held(const struct input *input)
{
    uint64_t position = 0;
    for (struct block block; (block = held_at(input, position)).size;)
        position += block.size;
    return position;
}

static struct block advance(struct source *source, struct block block)
{
    source->position += block.size;
    return block.size ? block : stream_end(&source->stream, STREAM_ENDED);
}

/* If the transfer fails, this sees only an early end; the parent knows better, and drops what is reported. */
static struct block produce_from_parent(struct stream *stream)
{
    struct source *source = (struct source *)stream;
    struct maybe size = source->input->version.size;
    struct block block = held_at(source->input, source->position);
    if (block.size || (size.known && source->position >= (uint64_t)size.value))
        return advance(source, block);
    put_number(channel_begin(&source->child->jobs, MESSAGE_READ), source->position);
    struct cursor answer = child_ask(source->child);
    block = take_block(&answer);
    /* Copied, since a question about symbols may come before the block is used up. */
    buffer_truncate(&source->block, 0);
    buffer_append(&source->block, block.bytes, block.size);
    return advance(source, (struct block){(const uint8_t *)source->block.data, source->block.size});
}

static void release(struct stream *stream)
{
    buffer_release(&((struct source *)stream)->block);
}

struct stream *source_stream(struct child *child, const struct input *input, int fd)
{
    if (fd >= 0)
        return stream_from_file(fd);
    struct source *source = NEW(struct source);
    *source = (struct source){.stream = {produce_from_parent, release},
                              .child = child,
                              .input = input,
                              .block.limit = CHANNEL_MOST_BYTES};
    return &source->stream;
}
