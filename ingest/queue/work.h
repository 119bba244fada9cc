/* `worker`: tickets from the queue, through a pipeline, to the service. It keeps nothing that matters, so it
 * may be killed at any moment. */
#pragma once

#include "ingest/client/client.h"
#include "ingest/queue/consumer.h"
#include "ingest/runs/tally.h"

struct work_options {
    const struct reading_options *reading;
    int64_t tries;       /* deliveries of one ticket */
    int64_t retry_pause; /* before the second of them; it doubles */
    bool until_empty;
    void (*warn)(const char *message);
};

struct work;
/* What it is given must outlive it. */
struct work *work_new(const struct work_options *options, struct consumer *consumer, struct client *client);
void work_free(struct work *work);
DEFINE_GUARD(struct work *, work_free)

enum work_state {
    WORK_GOES_ON,
    WORK_ENDED,  /* by a stop, or with `until_empty` by the queue's end */
    WORK_FAILED, /* the service or the queue will not have this worker */
};
/* Works for about `duration`, and counts what the service has stored. */
enum work_state work_for(struct work *work, int64_t duration, struct ingest_tally *tally,
                         struct error *error);
