/* What `upload` and `run` share: their flags, and the way from cores to an outcome. */
#pragma once

#include "ci/delivery.h"
#include "cli/ci/outcome.h"
#include "cli/flags/reading.h"
#include "cli/flags/rules.h"
#include "cli/flags/server.h"

// clang-format off
#define STEP_FLAGS \
    SERVER_FLAG, \
    GATE_FLAGS, \
    {"expect", "PATTERN", "excuse a crash whose program, command line, label, signature, message or any function " \
                          "matches this glob as a whole; repeatable"}, \
    {"no-specimens", NULL, "send records alone, and no stack memory"}
// clang-format on

struct ci_step {
    struct reading_options reading;
    struct job_outcome outcome;
    struct delivery_options delivery; /* whose callbacks go to `outcome` */
    bool in_ci;
};
void step_release(struct ci_step *step);
#define step_release_guard step_release

/* Fills a zeroed step, which must not move afterwards. Anything but EXIT_DONE is the command's status, and
 * its cause has been printed. */
enum exit_status step_begin(const struct invocation *call, bool needs_server, struct ci_step *step);
/* Says what was sent, if anything was. */
void step_tell_sent(const struct ci_step *step, struct delivery_tally sent);
