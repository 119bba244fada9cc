#include "ingest/pool/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_BYTES = 256 << 10 };

struct header {
    uint32_t type, size;
};

struct channel channel_over(int fd)
{
    return (struct channel){
        .fd = fd, .in.limit = 2 * CHANNEL_MOST_BYTES, .out.limit = 4 * CHANNEL_MOST_BYTES};
}

void channel_release(struct channel *channel)
{
    close_guard(&channel->fd);
    buffer_release(&channel->in);
    buffer_release(&channel->out);
    *channel = channel_over(-1);
}

struct buffer *channel_begin(struct channel *channel, int type)
{
    channel->begun = channel->out.size;
    buffer_append(&channel->out, &(struct header){.type = type}, sizeof(struct header));
    return &channel->out;
}

void channel_end(struct channel *channel)
{
    uint32_t size = channel->out.size - channel->begun - sizeof(struct header);
    if (!channel->out.overflowed)
        memcpy(channel->out.data + channel->begun + offsetof(struct header, size), &size, sizeof size);
}

bool channel_send(struct channel *channel, bool wait)
{
    while (channel_has_unsent(channel) && !channel->out.overflowed) {
        ssize_t put = TEMP_FAILURE_RETRY(send(channel->fd, channel->out.data + channel->sent,
                                              channel->out.size - channel->sent,
                                              MSG_NOSIGNAL | (wait ? 0 : MSG_DONTWAIT)));
        if (put < 0)
            return errno == EAGAIN;
        channel->sent += put;
    }
    if (channel->out.overflowed)
        return false;
    buffer_truncate(&channel->out, channel->sent = 0);
    return true;
}

bool channel_has_unsent(const struct channel *channel)
{
    return channel->sent < channel->out.size;
}

bool channel_receive(struct channel *channel, bool wait)
{
    struct buffer *in = &channel->in;
    size_t kept = in->size - channel->taken;
    if (channel->taken)
        memmove(in->data, in->data + channel->taken, kept);
    channel->taken = 0;
    buffer_truncate(in, kept);
    void *room = buffer_extend(in, READ_BYTES);
    if (!room)
        return false;
    ssize_t got = TEMP_FAILURE_RETRY(recv(channel->fd, room, READ_BYTES, wait ? 0 : MSG_DONTWAIT));
    buffer_truncate(in, kept + MAX(got, 0));
    channel->has_unread = got == READ_BYTES;
    return got > 0 || (got < 0 && errno == EAGAIN);
}

bool channel_next(struct channel *channel, struct message *message)
{
    struct cursor in =
        cursor_over(buffer_text(&channel->in) + channel->taken, channel->in.size - channel->taken);
    struct header header;
    cursor_read(&in, &header, sizeof header);
    *message = (struct message){(int)header.type, cursor_slice(&in, header.size)};
    if (!in.failed)
        channel->taken += sizeof header + header.size;
    return !in.failed;
}

bool channel_await(struct channel *channel, struct message *message)
{
    while (!channel_next(channel, message))
        if (!channel_receive(channel, true))
            return false;
    return true;
}

void put_number(struct buffer *out, uint64_t number)
{
    buffer_append_uleb(out, number);
}

void put_block(struct buffer *out, struct block block)
{
    put_number(out, block.bytes ? block.size + 1 : 0);
    if (block.bytes) {
        buffer_append(out, block.bytes, block.size);
        buffer_append(out, "", 1);
    }
}

void put_text(struct buffer *out, const char *text)
{
    put_block(out, (struct block){(const uint8_t *)text, text ? strlen(text) : 0});
}

struct block take_block(struct cursor *in)
{
    uint64_t size = cursor_uleb(in);
    const uint8_t *bytes = size ? cursor_take(in, size) : NULL;
    if (bytes && bytes[size - 1])
        in->failed = true;
    return bytes && !in->failed ? (struct block){bytes, size - 1} : (struct block){0};
}

const char *take_text(struct cursor *in)
{
    return (const char *)take_block(in).bytes;
}
