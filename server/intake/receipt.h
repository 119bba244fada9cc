/* Storing uploaded crashes, and the answer that tells what became of each. */
#pragma once

#include "base/system/json_stream.h"
#include "ingest/store/parcel.h"
#include "server/http/exchange.h"

/* The crashes and failures of one input. */
struct receipt_parcel {
    struct parcel parcel;
    const char *listed_in; /* a source, which with `modified` says whether this is a back-fill; or NULL */
    struct maybe modified;
};

struct receipt {
    struct exchange *exchange;
    text_list baseline;
    bool with_records, backfill;
    VECTOR(struct receipt_parcel) parcels; /* not yet stored */
    int64_t outcomes[PUT_DELETED + 1];
    json_t *crashes, *failures, *refused;
    int64_t refused_count;
    bool lasting_failure;
};

/* These three refuse the request if they fail. The first reads the query into a zeroed receipt. */
MUST_CHECK bool receipt_open(struct receipt *receipt, struct exchange *exchange);
/* Stores the parcels in one transaction, on disk, and frees them. */
MUST_CHECK bool receipt_store(struct receipt *receipt);
/* Gives each item of the exchange's spooled body to `take`, until that returns false. */
typedef bool item_taker(void *context, const struct json_item *item);
MUST_CHECK bool receipt_read_items(struct receipt *receipt, item_taker *take, void *context);

/* Notes an item of the body that was left out. */
void receipt_refuse(struct receipt *receipt, size_t line, const char *reason);
/* A new object with the counts and the lists. */
json_t *receipt_json(const struct receipt *receipt);
/* Takes the reference, and adds the refusals. If there are some and nothing was `taken`, the status is 422.
 */
void receipt_answer(const struct receipt *receipt, json_t *answer, bool taken);
void receipt_release(struct receipt *receipt);
#define receipt_release_guard receipt_release
