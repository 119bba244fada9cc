/* Inputs in, results out. This process does all the network's work, for many inputs at once; the children
 * unpack and analyze. A child that dies or hangs costs only its input. */
#pragma once

#include "ingest/pool/protocol.h"

struct pipeline_options {
    struct child_options child; /* its `tiers` are set here */
    struct fetcher_options fetcher;
    size_t jobs;
    int64_t time_limit;
    bool in_order; /* give the results in the order of the inputs */
    /* Asked of a remote input that had no stamp, once its head has given it one. False ends it, with the
     * result marked `unwanted`. May be NULL. */
    bool (*is_wanted)(void *context, const struct input *input);
    void *context;
};

struct pipeline;
/* What the options point to, and `http`, must outlive it. */
struct pipeline *pipeline_new(struct http *http, const struct pipeline_options *options);
/* Abandons whatever is under way. */
void pipeline_free(struct pipeline *pipeline);
DEFINE_GUARD(struct pipeline *, pipeline_free)

bool pipeline_has_room(const struct pipeline *pipeline);
/* Takes the input. Each gives exactly one result. */
void pipeline_submit(struct pipeline *pipeline, struct input *input);
/* Hands the children what can go now, without waiting. */
void pipeline_flush(struct pipeline *pipeline);
/* Moves the work on, waiting a twentieth of a second at most. */
void pipeline_step(struct pipeline *pipeline);
/* A result that is ready, for the caller to free; or NULL. */
struct result *pipeline_take(struct pipeline *pipeline);
/* Once every result is taken, lets the children end while the caller goes on. Only pipeline_free may follow.
 */
void pipeline_dismiss(struct pipeline *pipeline);

/* Crashes with this key need no more specimens, unless they lack symbols. */
void pipeline_note_full_quota(struct pipeline *pipeline, uint64_t key);
/* Looks again for symbols that were not found. */
void pipeline_rescan(struct pipeline *pipeline);
