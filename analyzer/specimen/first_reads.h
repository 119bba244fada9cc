/* The memory that an analysis is likely to read, known from the notes alone. */
#pragma once

#include "analyzer/process/signal_frame.h"

/* Around the faulting thread's stack pointer, and around its thread pointer. */
#define STACK_BELOW SIGNAL_FRAME_REACH
#define STACK_ABOVE (64 * KIB)
#define TLS_BELOW (4 * KIB)
#define TLS_ABOVE (4 * KIB)

/* Appends the parts of the file that hold the memory around an address. */
void locate_around(const struct core *core, uint64_t address, uint64_t below, uint64_t above,
                   range_list *ranges);
/* Appends the parts that hold all of that memory. */
void locate_first_reads(const struct process *process, range_list *ranges);
/* Asks a sparse image for all of it at once. */
void expect_first_reads(const struct process *process);
