/* Arrays of millions of elements. */
#pragma once

#include "base/common.h"

#include <sys/mman.h>
#include <unistd.h>

/* As must_allocate, in huge pages where the kernel has them. Touching a million elements for the first time
 * otherwise takes longer than a pass over them. */
static inline void *must_allocate_large(size_t count, size_t size)
{
    char *memory = must_allocate(count, size);
    size_t before = (uintptr_t)memory % (size_t)getpagesize();
    if (count * size >= 4 * MIB)
        madvise(memory - before, before + count * size, MADV_HUGEPAGE);
    return memory;
}
