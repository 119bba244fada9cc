/* Crashes that were analyzed here, on their way to the service. docs/api.md describes the items and the
 * answer. */
#pragma once

#include "ingest/client/client.h"
#include "ingest/input.h"

/* An item: the record, with its specimen if it has one that fits. A new reference. */
json_t *finding_to_item(const struct finding *finding);
/* An item: one input with its crashes and failures. A `stamp` other than 0 has it noted as read. */
json_t *result_to_item(const struct result *result, uint64_t stamp);

struct records_query {
    text_list baseline; /* for the gate */
    bool with_records;  /* the answer is to hold each record as it was stored */
};

/* Stores an array of items, durably. `query` may be NULL. Gives the answer, whose "crashes" are in the order
 * sent; an item that the service refuses fails the call, with FAULT_NONE if the others were stored. */
json_t *client_send_records(struct client *client, const json_t *items, const struct records_query *query,
                            struct error *error);
