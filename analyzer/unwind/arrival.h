/* How a thread came to an address that holds no code: by a return, a call or a jump. */
#pragma once

#include "analyzer/unwind/step.h"

struct arrival {
    enum arrival_kind kind;
    uint64_t target;
    bool completed; /* the pc is the target. The CPU refuses a non-canonical one at the instruction itself. */
    struct slip slip;

    /* After a completed one: */
    bool has_caller;        /* the return address survives, and `caller` has it */
    struct position caller; /* otherwise only its stack pointer and callee-saved registers are right */
    uint64_t callee;        /* the function that a surviving return address's call entered, or 0 */
    uint64_t jump;          /* its tail jump to the target, or 0 */
};

/* ARRIVAL_NONE for a thread that is in code and not about to leave it. */
struct arrival arrival_of(struct process *process, const struct position *interrupted);
