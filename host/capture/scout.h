/* A child process that is shown the core as it streams by, and cuts its specimen and lists its modules. A
 * crashed process chooses every byte of its memory, so the scout has no privileges and can open nothing, and
 * its death costs only what it would have found. */
#pragma once

#include "base/buffer.h"
#include "record/json.h"

struct scout;
/* NULL if no process can be started; the other calls accept that. */
struct scout *scout_start(void);
void scout_free(struct scout *scout);
DEFINE_GUARD(struct scout *, scout_free)

/* A scout that takes nothing for half a minute is given up. */
void scout_show(struct scout *scout, const void *bytes, size_t size);

struct scout_report {
    /* [{"path", "build_id"}], the program first; NULL if the core was not understood. A path need not be
     * UTF-8, so it is percent-encoded. */
    json_t *modules;
    struct buffer specimen; /* not compressed; empty if there is none */
    struct error error;     /* why either is lacking */
};
/* Ends the core, and waits for the report. */
void scout_finish(struct scout *scout, struct scout_report *report);
void scout_report_release(struct scout_report *report);
#define scout_report_release_guard scout_report_release
