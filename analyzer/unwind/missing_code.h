/* Getting through modules whose binary is not at hand, as libc is for a core from a container. Their frames
 * have no rules, but the code that is at hand can prove which word of the stack returns into it. */
#pragma once

#include "analyzer/unwind/step.h"

/* Missing code this far after a function's entry may be its own. */
enum { USUAL_FUNCTION_SIZE = 4096 };

/* Whether an address lies in a module whose code is unknown. */
bool code_is_missing(struct process *process, uint64_t address);

/* The innermost frame above `frame` that has called into such a module and is still running. Its return
 * address lies under `limit`. Its trust is TRUST_SCAN if another fits as well. */
bool search_past_missing_code(struct process *process, const struct position *frame, uint64_t limit,
                              struct position *caller);

/* The function of a missing module that a frame has called, with the name under which the caller imports
 * it; or 0. */
uint64_t missing_callee(struct process *process, uint64_t return_address, const char **name);
