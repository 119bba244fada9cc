#include "analyzer/specimen/first_reads.h"

void locate_around(const struct core *core, uint64_t address, uint64_t below, uint64_t above,
                   range_list *ranges)
{
    core_locate(core, address - MIN(below, address), MIN(below, address) + above, ranges);
}

/* The start of each mapping of a file, from one of them on. */
static void add_file_data(const struct core *core, const struct mapping *first, range_list *ranges)
{
    enum { MOST_MAPPINGS = 8 };
    size_t left = first ? core->mappings.count - (size_t)(first - core->mappings.items) : 0;
    for (const struct mapping *next = first; first && next < first + MIN(left, MOST_MAPPINGS); next++)
        if (!strcmp(next->path, first->path))
            core_locate(core, next->start, MIN(next->end - next->start, 16 * KIB), ranges);
}

void locate_first_reads(const struct process *process, range_list *ranges)
{
    const struct core *core = &process->core;
    const struct thread *thread = core->threads.items;
    uint64_t sp = thread->registers.value[process->arch->sp];
    struct region stack = memory_stack(process, sp), environment = memory_environment(process);
    locate_around(core, sp, STACK_BELOW, stack.end > sp ? MIN(stack.end - sp, STACK_ABOVE) : 0, ranges);
    locate_around(core, thread->thread_pointer, TLS_BELOW, TLS_ABOVE, ranges);
    locate_around(core, environment.end, MIN(environment.end - environment.start, STACK_ABOVE), PAGE, ranges);
    /* The loader's data tells the CPU, and the program's has its linkage table. */
    add_file_data(core, core_mapping(core, core_auxv(core, AT_BASE)), ranges);
    add_file_data(core, core_mapping(core, core_auxv(core, AT_ENTRY)), ranges);
}

void expect_first_reads(const struct process *process)
{
    if (!image_is_sparse(process->core.image))
        return;
    GUARD(vector_release) range_list ranges = {0};
    locate_first_reads(process, &ranges);
    FOR_EACH (range, &ranges)
        image_prefetch(process->core.image, range->offset, range->size);
}
