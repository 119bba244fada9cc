/* A work queue on NATS JetStream: one stream, whose messages stay until a worker acknowledges them, and one
 * durable consumer that all workers share. Both are made on first use; existing ones are taken as they are.
 */
#pragma once

#include "base/error.h"
#include "ingest/queue/address.h"

#include <nats/nats.h>

struct queue {
    natsConnection *connection;
    jsCtx *jetstream;
    char name[QUEUE_MOST_NAME + 1];     /* of the stream */
    char subject[QUEUE_MOST_NAME + 16]; /* of its messages */
    char where[256];                    /* for the user; it holds no credentials */
    /* Of the messages that were published without waiting. The library's thread counts them. */
    _Atomic size_t accepted, refused;
    _Atomic int refusal; /* the jsErrCode of the last one refused */
};

/* Fails if no server answers. Once connected, it reconnects for ever, to any node of the cluster. Credentials
 * come from the URL or from the NATS_* variables. A process may open one queue, once. */
struct queue *queue_open(const char *urls, struct error *error);
void queue_close(struct queue *queue);
DEFINE_GUARD(struct queue *, queue_close)

struct queue_state {
    uint64_t messages; /* waiting, or in a worker's hands */
    int64_t created;   /* changes when the stream has been lost and made again */
};

/* Finds or makes the stream. It waits up to `patience` for a cluster that is choosing its leaders. */
MUST_CHECK bool queue_ensure(struct queue *queue, int64_t patience, struct queue_state *state,
                             struct error *error);

/* Whether the server has thrown this client out for good. If so, it sets `error`. */
bool queue_is_closed(const struct queue *queue, struct error *error);
/* The server's words, if it has refused this client a subject; or NULL. To the request, that is a timeout. */
const char *queue_denial(const struct queue *queue);
/* Whether another attempt may succeed. */
bool queue_fault_is_transient(natsStatus status, jsErrCode code);
/* Words for the library's last failure in this thread. Always false. */
bool queue_fail(const struct queue *queue, const char *doing, natsStatus status, jsErrCode code,
                struct error *error);
