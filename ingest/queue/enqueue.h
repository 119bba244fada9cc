/* `ingest --queue`: lists the sources and puts a ticket for each input on the queue. It has no database, and
 * leaves it to the workers to ask the service what has been read before. */
#pragma once

#include "ingest/queue/queue.h"
#include "ingest/runs/selection.h"

struct enqueuer;
/* The selection is copied; what it points to, and the queue, must outlive the result. */
struct enqueuer *enqueuer_new(const struct selection *selection, struct queue *queue);
void enqueuer_free(struct enqueuer *enqueuer);
DEFINE_GUARD(struct enqueuer *, enqueuer_free)

/* Queues what no earlier round has queued. A ticket counts in `queued` once JetStream has stored it. False
 * only if the queue fails: the next round then offers the rest. */
MUST_CHECK bool enqueuer_round(struct enqueuer *enqueuer, const text_list *sources,
                               struct ingest_tally *tally, int64_t *queued, struct error *error);
