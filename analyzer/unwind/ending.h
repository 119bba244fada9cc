/* Whether a piece of machine code can do nothing but end the process, as a program's own die() does.
 * Addresses are link-time addresses. */
#pragma once

#include "analyzer/core/image.h"
#include "analyzer/symbols/build.h"

struct ending_question {
    uint64_t site;      /* inside the instruction that the thread died in or under */
    bool site_is_fatal; /* that instruction is known not to come back */
    bool declared;      /* the source says that the function does not return */
    uint64_t entry;     /* of a real function */
    range_list inlined; /* or else the code of an inlined call */
};

/* True if no path returns and none stays in a loop, as a service's main loop would. False when unsure. */
bool code_only_ends(struct build *build, struct instruction_decoder *decoder,
                    const struct ending_question *question);
