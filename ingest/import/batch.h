/* A run of entries from a file of records. Parsing JSON costs more than storing the record, so a batch is
 * parsed on a thread of its own while the one before it is stored. */
#pragma once

#include "base/system/json_stream.h"
#include "record/record.h"

#include <pthread.h>

struct batch_entry {
    const char *text;
    size_t size, line;     /* line 0: the file as a whole is at fault */
    struct record *record; /* NULL if refused */
    const char *reason;
};

/* A zeroed batch is empty. */
struct record_batch {
    VECTOR(struct batch_entry) entries;
    bool last; /* the file has ended */
    bool dry;  /* more may come down the pipe, but not soon */
    struct arena arena;
    pthread_t parser;
    bool parsing;
};

/* Fills an empty batch, and starts to parse it. The batch must not move until batch_await. */
void batch_start(struct record_batch *batch, struct json_stream *stream);
/* Afterwards each entry has a record or a reason. */
void batch_await(struct record_batch *batch);
/* Leaves it empty. */
void batch_release(struct record_batch *batch);
#define batch_release_guard batch_release
