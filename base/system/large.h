/* Arrays of millions of elements. */
#pragma once

#include "base/common.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void advise_huge_pages(char *memory, size_t size)
{
    size_t before = (uintptr_t)memory % (size_t)getpagesize();
    madvise(memory - before, before + size, MADV_HUGEPAGE);
}

/* As must_allocate, in huge pages where the kernel has them. Touching a million elements for the first time
 * otherwise takes longer than a pass over them. */
static inline void *must_allocate_large(size_t count, size_t size)
{
    char *memory = must_allocate(count, size);
    if (count * size >= 4 * MIB)
        advise_huge_pages(memory, count * size);
    return memory;
}

/* Has this thread's next `size` bytes of small allocations come from huge pages too. Looking keys up all over
 * SQLite's page cache is then about a tenth faster. It is for a command that ends soon after, since the
 * process no longer gives memory back. No page is touched before it is used. */
static inline void heap_expect_large(size_t size)
{
    enum { USUAL_MOST_MAPPINGS = 65536 };
    mallopt(M_TRIM_THRESHOLD, -1);
    mallopt(M_MMAP_MAX, 0);
    GUARD(free) char *memory = malloc(size);
    mallopt(M_MMAP_MAX, USUAL_MOST_MAPPINGS);
    if (memory)
        advise_huge_pages(memory, size);
}
