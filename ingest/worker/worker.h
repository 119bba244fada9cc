/* A worker's state, and its line to the parent. */
#pragma once

#include "base/map.h"
#include "ingest/pool/protocol.h"
#include "ingest/specimen.h"

struct worker {
    struct arena arena;
    struct worker_options options;
    struct channel jobs, answers;
    struct analyzer *analyzer;
    struct buffer specimen;
    struct specimen_compressor compressor;
    struct map sated;   /* sites */
    struct map asked;   /* wishes that have been made */
    struct map offered; /* folders of cores that have been offered as symbols */
    int64_t alive_at;
};

/* Reports are sent when the job ends, or with the next question. */
void worker_report(struct worker *worker, const struct finding *finding);
void worker_report_failure(struct worker *worker, const char *source, const char *reason, bool passing);
/* Keeps the time limit off during a long stream. Cheap enough for each block. */
void worker_show_progress(struct worker *worker);
/* Ends the message that channel_begin began on `jobs`, and waits for the answer, which holds until the next
 * one. Exits if the parent is gone. */
struct cursor worker_ask(struct worker *worker);

/* Whether the parent has said that crashes of this site need no more specimens. It voids an answer. */
bool worker_is_sated(struct worker *worker, uint64_t site);
void worker_forget_sated(struct worker *worker);

/* Adds a key to one of the worker's bounded sets; false if it was there. */
bool worker_remember(struct map *set, const void *key, size_t size);
