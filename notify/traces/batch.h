/* Stored crashes, gathered into one request to the collector. */
#pragma once

#include "base/buffer.h"
#include "notify/traces/collector.h"
#include "schema/store.h"

/* Zeroed but for `collector`, it is empty. */
struct span_batch {
    struct collector *collector;
    struct buffer body;
    int64_t spans;
};

/* Adds the crash of that number, unless it has no time. */
MUST_CHECK bool span_batch_add(struct span_batch *batch, struct store *store, int64_t crash,
                               struct error *error);
bool span_batch_is_full(const struct span_batch *batch);
/* As collector_post. The batch stays as it is, for another attempt. */
struct posting span_batch_post(struct span_batch *batch, bool (*goes_on)(void *context), void *context);
/* Leaves it empty. */
void span_batch_release(struct span_batch *batch);
#define span_batch_release_guard span_batch_release
