/* A second opinion: libunwind's remote unwinder, over the same memory. */
#pragma once

#include "analyzer/unwind/walk.h"

struct libunwind_check {
    enum libunwind_verdict verdict;
    size_t frame; /* of the walk, where it stops or differs */
    uint64_t pc;  /* that it has there instead */
};

/* Compares with a walk from the same registers, which is not folded yet. */
struct libunwind_check libunwind_check(struct process *process, const struct registers *registers,
                                       struct walk *walk);
