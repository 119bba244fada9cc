/* The end of `run`: every death in the tree is explained, excused or reported as having left no core. */
#pragma once

#include "cli/ci/step.h"
#include "ingest/supervise/supervise.h"

struct aftermath_options {
    bool keep;          /* cores stay, even once they have been uploaded */
    bool ignore_status; /* the command's status does not count */
};

/* Gives the exit status of `run`. */
int aftermath_settle(struct step *step, struct deaths *deaths, const struct ending *ending,
                     struct aftermath_options options);
