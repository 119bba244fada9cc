/* Puts messages on the queue, many at a time. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "ingest/queue/queue.h"

/* A good number for one call. */
enum { PUBLISH_MOST = 512 };

typedef VECTOR(struct buffer) message_list;
void messages_release(message_list *messages);
#define messages_release_guard messages_release

/* True once JetStream has stored them all. After a doubt they are all sent again, for up to `patience`, so
 * the queue may hold a message twice. */
MUST_CHECK bool queue_publish(struct queue *queue, const message_list *messages, int64_t patience,
                              struct error *error);
