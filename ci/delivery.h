/* `upload`, and the end of `run`: cores are analyzed here, where their binaries are, and the service gets
 * the records, the specimens and the binaries that it lacks. No core is changed or removed. */
#pragma once

#include "ci/binaries.h"
#include "ci/judgement.h"
#include "ingest/runs/reading.h"
#include "rules/ruleset.h"

struct delivery_options {
    const struct reading_options *reading; /* its `failed` is not used */
    struct ruleset *ruleset;
    struct client *client; /* NULL to send nothing */
    text_list baseline;
    text_list expected; /* crashes that these excuse are not sent */
    bool full;          /* send each whole core as well */
    bool no_specimens;

    /* False drops the crash unseen. It may give the process's command line. May be NULL. */
    bool (*admit)(void *context, const struct record *record, const char **command_line);
    /* Each crash, once. After the service has failed, the rest come unjudged. `source` is the local one. */
    void (*show)(void *context, const struct ci_judgement *judgement, const char *source);
    /* An input that cannot be read, or a request that failed. */
    void (*fail)(void *context, const char *message);
    void (*warn)(const char *message);
    void *context;
};

struct delivery_tally {
    int64_t crashes, binaries, binary_bytes; /* that were sent */
};

/* The service is not asked unless there is a crash to send. */
struct delivery_tally deliver(const struct delivery_options *options, const text_list *sources);
