/* The crashed process's memory, as far as the core and the binaries hold it. */
#pragma once

#include "analyzer/process/process.h"

/* The largest stack frame that is believed. */
#define LARGEST_FRAME (256 * MIB)
/* Go lets a stack grow to a gigabyte. */
#define LARGEST_STACK (2048 * MIB)

/* False if the bytes were not dumped, were cut off or are not fetched yet. Never invents zeros. Code and
 * constants, which cores leave out, come from the module's binary. */
bool memory_read(struct process *process, uint64_t address, void *out, size_t size);

static inline bool memory_word(struct process *process, uint64_t address, uint64_t *word)
{
    return memory_read(process, address, word, sizeof *word);
}

/* As many of `size` bytes as are there. Returns their number. */
size_t memory_read_some(struct process *process, uint64_t address, void *out, size_t size);
/* A string, cut to fit. False unless it ends within what is there, or fills `out`. */
bool memory_text(struct process *process, uint64_t address, char *out, size_t size);

/* Whether anything was mapped there, and if so whether it had all the PF_ flags. */
bool memory_allows(struct process *process, uint64_t address, uint32_t flags);
static inline bool memory_is_code(struct process *process, uint64_t address)
{
    return memory_allows(process, address, PF_X);
}

/* False unless the code is there and decodes. */
bool memory_instruction(struct process *process, uint64_t address, struct instruction *instruction);

/* The run of adjacent segments with equal flags around an address; empty if it has no segment. */
struct region memory_region(const struct process *process, uint64_t address);
/* The writable region that holds a stack pointer or, if the stack overflowed, the one above it. For the main
 * thread it ends under the arguments and the environment. */
struct region memory_stack(const struct process *process, uint64_t sp);
/* Where the kernel put the strings of the arguments and the environment; empty if unknown. */
struct region memory_environment(const struct process *process);

static inline bool region_has(struct region region, uint64_t address)
{
    return address >= region.start && address < region.end;
}
