/* Results on their way to the service, in batches. A result's lease is acknowledged only after the service
 * has answered that it is stored. */
#pragma once

#include "ingest/queue/consumer.h"
#include "ingest/queue/link.h"
#include "ingest/queue/ticket.h"

struct outbox_parcel {
    struct lease *lease; /* may be NULL */
    struct result *result;
    json_t *details; /* what the input's item holds beside its crashes and failures */
};

struct outbox {
    struct service_link *link;
    struct consumer *consumer;
    struct pipeline *pipeline; /* told which crashes need no more specimens */
    const struct reading_options *options;
    struct ingest_tally *tally;

    VECTOR(struct outbox_parcel) parcels;
    struct map counted; /* the addresses of the findings that are in the tally */
    size_t crashes, bytes;
    int64_t oldest;
    bool lacked_symbols; /* some crash has; the owner resets it */
};

/* Takes the result, and leaves out what the ticket does not want of it. */
void outbox_add(struct outbox *outbox, struct lease *lease, const struct ticket *ticket,
                struct result *result);
/* Whether it is full, or has waited long enough. */
bool outbox_is_due(const struct outbox *outbox);
/* Sends everything. An input that the service refuses is recorded as a failure. False if the link is broken.
 */
MUST_CHECK bool outbox_flush(struct outbox *outbox, struct error *error);
/* Drops what is unsent, and leaves its leases unsettled. */
void outbox_release(struct outbox *outbox);
