/* Takes the arguments and the environment out of a specimen's memory: the strings themselves, and copies of
 * them. Copies are common, because string functions leave text in the vector registers, which the loader's
 * lazy binding and every signal then save on the stack. */
#pragma once

#include "analyzer/process/memory.h"

struct blanker {
    struct region strings;
    const range_list *verbatim;
    uint64_t *words; /* a hash set of every eight bytes in a row among the strings; 0 is a free slot */
    size_t capacity;
};

/* Copies are left alone in `verbatim`, which is merged, and outlives the blanker. */
struct blanker blanker_make(struct process *process, const range_list *verbatim);
void blanker_release(struct blanker *blanker);
#define blanker_release_guard blanker_release

/* `bytes` were copied from `address`. The strings become zeros, but for the few variables that are read.
 * Each aligned word of a copy becomes asterisks: zeros would turn an overflow of text into a NULL. */
void blanker_apply(const struct blanker *blanker, uint64_t address, char *bytes, size_t size);
