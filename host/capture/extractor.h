/* A child process that is shown the core as it streams by, and cuts its specimen and lists its modules. A
 * crashed process chooses every byte of its memory, so the extractor has no privileges and can open nothing,
 * and its death costs only what it would have found. */
#pragma once

#include "base/buffer.h"
#include "record/json.h"

struct extractor;
/* NULL if no process can be started; the other calls accept that. */
struct extractor *extractor_start(void);
void extractor_free(struct extractor *extractor);
DEFINE_GUARD(struct extractor *, extractor_free)

/* An extractor that takes nothing for half a minute is given up. */
void extractor_show(struct extractor *extractor, const void *bytes, size_t size);

struct extractor_report {
    /* [{"path", "build_id"}], the program first; NULL if the core was not understood. A path need not be
     * UTF-8, so it is percent-encoded. */
    json_t *modules;
    struct buffer specimen; /* not compressed; empty if there is none */
    struct error error;     /* why either is lacking */
};
/* Ends the core, and waits for the report. */
void extractor_finish(struct extractor *extractor, struct extractor_report *report);
void extractor_report_release(struct extractor_report *report);
#define extractor_report_release_guard extractor_report_release
