/* A second opinion: libunwind's remote unwinder, over the same memory. */
#pragma once

#include "analyzer/unwind/walk.h"

enum libunwind_verdict {
    LIBUNWIND_UNAVAILABLE, /* libunwind unwinds only the architecture that epicore was built for */
    LIBUNWIND_AGREES,
    LIBUNWIND_EXTENDS, /* it went on where our chain ended, and the walk now has its frames too */
    LIBUNWIND_STOPS,   /* it agrees as far as it gets */
    LIBUNWIND_DIFFERS,
};

struct libunwind_check {
    enum libunwind_verdict verdict;
    size_t frame; /* of the walk, where it stops or differs */
    uint64_t pc;  /* that it has there instead */
};

/* Compares with a walk from the same registers, which is not folded yet. */
struct libunwind_check libunwind_check(struct process *process, const struct registers *registers,
                                       struct walk *walk);
