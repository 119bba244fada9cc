/* A worker's end of the queue. A thread of its own pulls messages, and extends the deadline of each until it
 * is settled, so that neither a long core nor a slow service makes JetStream give it to another worker. */
#pragma once

#include "ingest/queue/queue.h"

struct lease {
    const char *bytes;
    size_t size;
    uint64_t sequence;   /* in the stream */
    uint64_t deliveries; /* 1 the first time */
    natsMsg *message;
};

struct consumer;
/* `ack_wait` is how long a silent worker keeps its messages. It is one setting for the whole queue; 0 leaves
 * it as it is, or at 30 s for a new one. The queue must outlive the result. */
struct consumer *consumer_start(struct queue *queue, int64_t ack_wait, struct error *error);
/* Gives back whatever has not been settled. */
void consumer_free(struct consumer *consumer);
DEFINE_GUARD(struct consumer *, consumer_free)

/* It pulls while fewer than `count` leases are unsettled. */
void consumer_want(struct consumer *consumer, size_t count);
/* The next lease, waiting up to `timeout` for one; or NULL. */
struct lease *consumer_take(struct consumer *consumer, int64_t timeout);
/* These settle the lease, and free it. If the word is lost, the message is delivered again. */
void consumer_acknowledge(struct consumer *consumer, struct lease *lease);
void consumer_give_back(struct consumer *consumer, struct lease *lease, int64_t delay);

enum consumer_state {
    CONSUMER_BUSY,
    CONSUMER_EMPTY,    /* at the last look, no message was waiting or in any worker's hands */
    CONSUMER_TROUBLED, /* it goes on trying */
    CONSUMER_CLOSED,   /* the server has thrown it out for good */
};
/* `trouble` is set for the last two. */
enum consumer_state consumer_state(struct consumer *consumer, struct error *trouble);
