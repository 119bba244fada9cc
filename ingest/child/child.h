/* A child's state, and its line to the parent. */
#pragma once

#include "base/map.h"
#include "ingest/pool/protocol.h"
#include "ingest/specimen.h"

struct child {
    struct arena arena;
    struct child_options options;
    struct channel jobs, answers;
    struct analyzer *analyzer;
    struct buffer specimen;
    struct specimen_compressor compressor;
    struct map full_quotas; /* their keys */
    struct map asked;       /* wishes that have been made */
    struct map offered;     /* folders of cores that have been offered as symbols */
    enum { NO_PACKAGES_OFFERED, NAMED_PACKAGES_OFFERED, ALL_PACKAGES_OFFERED } packages;
    int64_t alive_at;
};

/* Reports are sent when the job ends, or with the next question. */
void child_report(struct child *child, const struct finding *finding);
void child_report_failure(struct child *child, const char *source, const char *reason, bool transient);
/* Keeps the time limit off during a long stream. Cheap enough for each block. */
void child_show_progress(struct child *child);
/* Ends the message that channel_begin began on `jobs`, and waits for the answer, which holds until the next
 * one. Exits if the parent is gone. */
struct cursor child_ask(struct child *child);

/* Whether the parent has said that crashes with this key need no more specimens. It voids an answer. */
bool child_has_enough_specimens(struct child *child, uint64_t key);
void child_forget_full_quotas(struct child *child);

/* Adds a key to one of the child's bounded sets; false if it was there. */
bool child_remember(struct map *set, const void *key, size_t size);
