/* A second opinion: libunwind's remote unwinder, over the same memory. */
#pragma once

#include "analyzer/unwind/walk.h"

enum second_verdict {
    SECOND_UNAVAILABLE, /* libunwind unwinds only the architecture that epicore was built for */
    SECOND_AGREES,
    SECOND_EXTENDS, /* it went on where our chain ended, and the walk now has its frames too */
    SECOND_STOPS,   /* it agrees as far as it gets */
    SECOND_DIFFERS,
};

struct second_opinion {
    enum second_verdict verdict;
    size_t frame; /* of the walk, where it stops or differs */
    uint64_t pc;  /* that it has there instead */
};

/* Compares with a walk from the same registers, which is not folded yet. */
struct second_opinion second_opinion(struct process *process, const struct registers *registers,
                                     struct walk *walk);
