#include "analyzer/process/memory.h"

enum { MOST_JOINED = 4096 };

static bool read_binary(struct process *process, uint64_t address, void *out, size_t size)
{
    uint64_t linked;
    struct build *build = build_at(process, address, &linked);
    struct cursor bytes = elf_file_at(build ? build->files.binary : NULL, linked, PF_W);
    return cursor_read(&bytes, out, size);
}

bool memory_read(struct process *process, uint64_t address, void *out, size_t size)
{
    enum presence presence = core_read(&process->core, address, out, size);
    return presence == PRESENT || (presence == ABSENT && read_binary(process, address, out, size));
}

size_t memory_read_some(struct process *process, uint64_t address, void *out, size_t size)
{
    size_t done = 0;
    /* What is there ends at a page, at the end of a binary's segment or, in a specimen, at any word. */
    for (size_t step = PAGE; done < size && step;) {
        size_t wanted = MIN(MIN(step, size - done), PAGE - (address + done) % PAGE);
        if (memory_read(process, address + done, (char *)out + done, wanted))
            done += wanted;
        else
            step = image_incomplete(process->core.image) ? 0 : wanted / 2;
    }
    return done;
}

bool memory_text(struct process *process, uint64_t address, char *out, size_t size)
{
    enum { STEP = 64 };
    for (size_t done = 0, got; done < size - 1; done += got) {
        got = memory_read_some(process, address + done, out + done,
                               MIN(STEP - (address + done) % STEP, size - 1 - done));
        if (!got)
            return false;
        if (memchr(out + done, 0, got))
            return true;
    }
    out[size - 1] = '\0';
    return true;
}

bool memory_allows(struct process *process, uint64_t address, uint32_t flags)
{
    const struct segment *segment = core_segment(&process->core, address);
    if (segment)
        return (segment->flags & flags) == flags;
    /* gdb writes no segment for a file's unchanged pages. */
    struct module *module = module_at(process, address);
    if (!module || !(flags & PF_X))
        return !(flags & (PF_W | PF_X)) && core_mapping(&process->core, address);
    if (!module->text_end)
        module_build(process, module);
    return !module->text_end || (address >= module->text_start && address < module->text_end);
}

bool memory_instruction(struct process *process, uint64_t address, struct instruction *instruction)
{
    uint8_t bytes[LONGEST_INSTRUCTION];
    size_t size =
        memory_is_code(process, address) ? memory_read_some(process, address, bytes, sizeof bytes) : 0;
    return size && process->decoder &&
           instruction_decode(process->decoder, process->arch, bytes, size, address, instruction);
}

static bool joins(const struct segment *lower, const struct segment *upper)
{
    return lower->end == upper->start && lower->flags == upper->flags;
}

struct region memory_region(const struct process *process, uint64_t address)
{
    const struct segment *all = process->core.segments.items, *low = core_segment(&process->core, address),
                         *high = low;
    if (!low)
        return (struct region){address, address};
    while (low > all && high - low < MOST_JOINED && joins(low - 1, low))
        low--;
    while (high + 1 < all + process->core.segments.count && high - low < 2 * MOST_JOINED &&
           joins(high, high + 1))
        high++;
    return (struct region){low->start, high->end};
}

struct region memory_stack(const struct process *process, uint64_t sp)
{
    if (region_has(process->heap_stack, sp))
        return process->heap_stack;
    const struct core *core = &process->core;
    const struct segment *floor = vector_floor(&core->segments, sp);
    for (size_t i = floor ? (size_t)(floor - core->segments.items) : 0; i < core->segments.count; i++) {
        const struct segment *segment = &core->segments.items[i];
        if (segment->start > sp && segment->start - sp > LARGEST_FRAME)
            break;
        if (segment->end <= sp || !(segment->flags & PF_W))
            continue;
        struct region stack = memory_region(process, segment->start);
        /* glibc keeps a thread's descriptor at the top of its stack, and other mappings may follow it. */
        uint64_t tops[] = {core_auxv(core, AT_RANDOM), core->threads.items[0].thread_pointer};
        for (size_t top = 0; top < COUNT_OF(tops); top++)
            if (tops[top] > sp && region_has(stack, tops[top]))
                stack.end = tops[top];
        return stack;
    }
    return (struct region){sp, sp};
}

struct region memory_environment(const struct process *process)
{
    enum { RANDOM_BYTES = 16 };
    uint64_t start = core_auxv(&process->core, AT_RANDOM), end = core_auxv(&process->core, AT_EXECFN);
    struct region stack = memory_region(process, start);
    if (!start || stack.start == stack.end)
        return (struct region){0};
    start = MIN(start + RANDOM_BYTES, stack.end);
    return (struct region){start, end > start && end <= stack.end ? end : stack.end};
}
