/* A thread's Python frames. */
#pragma once

#include "analyzer/runtimes/python/state.h"
#include "analyzer/runtimes/runtimes.h"

enum { MOST_PYTHON_FRAMES = 2048 };

struct python_frame {
    const struct interpreted_frame *place;
    uint64_t
        instruction;  /* an address that stands for the place: it is the same in each turn of a recursion */
    uint64_t c_stack; /* an address in the native frame that runs it; 0 if unknown, as always in 3.9 */
};

struct python_stack {
    VECTOR(struct python_frame) frames; /* innermost first */
    enum chain_end end;
};

/* Fills a zeroed stack. `sp` is the thread's stack pointer. */
void python_read_stack(const struct python_thread *thread, uint64_t sp, struct python_stack *stack);
