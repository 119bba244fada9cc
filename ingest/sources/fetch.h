/* Brings the bytes of one remote input: first its head and its companions, then each step's ranges together,
 * or a stream. Every read after the first is pinned to the version that the first found. */
#pragma once

#include "analyzer/core/image.h"
#include "ingest/input.h"
#include "net/http.h"

struct fetch {
    struct http *http;
    struct input *input;
    VECTOR(struct request *) requests;
    bool unlisted; /* the input had no stamp, so its head gives it one */
    bool opening;  /* the requests are the head's, and then each companion's */
    uint64_t bytes, spare_used;
    struct request *stream;
    enum fault fault;
    struct error error;
};

/* Starts, or starts over. */
void fetch_head(struct fetch *fetch);
/* For an input that asks too often or for too much, sets `forwards_only` instead. */
void fetch_ranges(struct fetch *fetch, range_list *ranges);
/* Whether what was asked for has been added to the input, or `fault` is set. */
bool fetch_finished(struct fetch *fetch);

/* The bytes from `offset` that have arrived: none at the end, or if `fault` is set. False if it is too early
 * to tell. Call fetch_stream_taken once they have been copied. */
bool fetch_stream(struct fetch *fetch, uint64_t offset, struct block *bytes);
void fetch_stream_taken(struct fetch *fetch);

/* Cancels whatever is under way. */
void fetch_release(struct fetch *fetch);
