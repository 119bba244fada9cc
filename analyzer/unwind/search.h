/* Finding the next frame where call frame information cannot: by frame pointer, or by a validated search of
 * the stack. */
#pragma once

#include "analyzer/unwind/step.h"

/* How far up the stack one search looks. */
#define SEARCH_REACH (64 * KIB)

/* The caller of a frame that has no rule. It may be the trampoline of a fatal signal's frame. */
bool search_caller(struct process *process, const struct position *frame, struct position *caller);

/* The frame that a destroyed return address pointed into. */
struct lost_frame {
    uint64_t function;   /* its start; 0 if unknown */
    uint64_t returns_to; /* the destroyed address, if the function has only one call that fits; else 0 */
    struct position caller;
    bool slipped; /* the frame is 8 bytes larger than the function makes it */
};
/* `lost` has that frame's stack pointer and callee-saved registers. `callee` is an address in the function
 * that it called, or 0. */
bool search_lost_frame(struct process *process, const struct position *lost, uint64_t callee,
                       struct lost_frame *found);
