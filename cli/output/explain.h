/* One crash, laid out for an engineer at a terminal. */
#pragma once

#include "rules/ruleset.h"

/* Prints the verdict, the evidence, the stack, the faulting instruction and the red zone on stdout. */
/* Runs of library frames are folded unless `all_frames` is set. */
void explain_crash(const struct record *record, const struct ruleset *ruleset, bool all_frames);
#define ALL_FRAMES_FLAG                                                            \
    {                                                                              \
        "all-frames", NULL, "show library frames one by one, and do not fold them" \
    }
