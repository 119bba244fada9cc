/* Messages over a stream socket between the parent and a child, both of one build. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "ingest/containers/stream.h"

#define CHANNEL_MOST_BYTES (512 * MIB)

struct channel {
    int fd;
    struct buffer in, out;
    size_t taken, sent, begun;
    bool has_unread; /* the last channel_receive may have left some */
};

struct message {
    int type;
    struct cursor body; /* holds until the next channel_receive */
};

struct channel channel_over(int fd);
/* Closes the descriptor. */
void channel_release(struct channel *channel);

/* Append the body to the buffer that channel_begin gives; channel_end queues the message. */
struct buffer *channel_begin(struct channel *channel, int type);
void channel_end(struct channel *channel);
/* Writes what is queued: all of it, or with `wait` false what fits. False if the other end is gone. */
bool channel_send(struct channel *channel, bool wait);
bool channel_has_unsent(const struct channel *channel);

/* Reads what has arrived. False if the other end is gone. */
bool channel_receive(struct channel *channel, bool wait);
/* The next whole message among what has been received. */
bool channel_next(struct channel *channel, struct message *message);
/* Waits for the next message. False if the other end is gone. */
bool channel_await(struct channel *channel, struct message *message);

/* The parts of a body. Text may be NULL. What is taken points into the message, and a NUL follows it. */
void put_number(struct buffer *out, uint64_t number);
void put_block(struct buffer *out, struct block block);
void put_text(struct buffer *out, const char *text);
struct block take_block(struct cursor *in);
const char *take_text(struct cursor *in);
/* Declares a loop over a count that put_number wrote. */
#define FOR_COUNT(in) for (uint64_t left_ = cursor_uleb(in); left_ && !(in)->failed; left_--)
