/* What a program passed to the function that ended it, as in check_failed("used <= size", "page.c", 12). The
 * arguments are constants, so they are read from the code before the call, and kept with the build. */
#pragma once

#include "analyzer/unwind/code.h"

struct fatal_call {
    const char *text; /* a condition, a message or its printf format; NULL if there is none */
    const char *file; /* the source file that the call names, or NULL */
    int64_t line;     /* or 0 */
};

/* Of the call that returns to `return_address`. Never NULL. */
const struct fatal_call *fatal_call_before(struct process *process, uint64_t return_address);
