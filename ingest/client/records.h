/* Crashes that were analyzed here, and samples, on their way to the service. docs/api.md describes the items
 * and the answer. */
#pragma once

#include "ingest/client/client.h"
#include "ingest/input.h"

/* A request's items are the text of a JSON array, which starts as this empty buffer. */
#define NO_ITEMS ((struct buffer){.limit = SIZE_MAX / 2})
/* Adds an item: the record, with its specimen if it has one that fits. */
void items_add_finding(struct buffer *items, const struct finding *finding);
/* Adds an item: one input with its crashes and failures, and the members of `details`. */
void items_add_result(struct buffer *items, const struct result *result, json_t *details);
/* Posts them. `path` is that of the records, with any parameters. */
struct client_request items_request(const char *path, const struct buffer *items);

struct records_query {
    text_list baseline; /* for the gate */
    bool with_records;  /* the answer is to hold each record as it was stored */
};

/* Stores an array of items, durably. Gives the answer, whose "crashes" are in the order
 * sent; an item that the service refuses fails the call, with FAULT_NONE if the others were stored. */
json_t *client_send_records(struct client *client, const struct buffer *items,
                            const struct records_query *query, struct error *error);

/* Whether an answer to /api/v1/records is the service's, and so a promise that the items are stored. */
MUST_CHECK bool records_answer_check(const struct client *client, const json_t *answer, struct error *error);
/* Why the first item that it left out was refused; NULL if it took them all. */
const char *records_answer_refusal(const json_t *answer);

/* Posts lines from sample_write. */
struct client_request samples_request(const struct buffer *lines);
