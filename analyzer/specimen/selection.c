#include "analyzer/specimen/selection.h"

#include "analyzer/forensics/crash.h"
#include "analyzer/process/loader.h"
#include "analyzer/runtimes/runtimes.h"
#include "analyzer/specimen/first_reads.h"
#include "analyzer/specimen/links.h"
#include "analyzer/threads/graph.h"

#include <signal.h>

/* A stack up to WHOLE_STACK is kept whole; of a deeper one, its top and its root. */
#define WHOLE_STACK (256 * KIB)
#define STACK_TOP (128 * KIB)
#define STACK_ROOT (64 * KIB)
#define LINKAGE_TABLE (16 * KIB)
/* Of a hang, the other threads' stacks share this much. Those that cause it get STACK_TOP besides. */
#define THREAD_STACKS (8 * MIB)
#define THREAD_STACK (32 * KIB)
enum {
    MOST_KEPT_THREADS = 12000,
    MOST_CAUSES = 16,
    THREAD_DESCRIPTOR = 2304,
    MOST_CONTEXTS = 4,
    POINTED_BEFORE = 64,
    POINTED_AFTER = 192,
    MOST_CODE_POINTERS = 512,
    DYNAMIC_SIZE = 1024,
    PROGRAM_PATH_SIZE = 256,
};

struct memory_selection {
    struct process *process;
    range_list *bulk, *verbatim;
    size_t contexts, code_pointers;
    bool aborted;
    uint64_t abort_sp;        /* with which the thread first raised SIGABRT, or 0 */
    bool faulted, has_reason; /* a message or an exception says why it aborted */
};

static void add(struct memory_selection *selection, uint64_t start, uint64_t size)
{
    *vector_add(selection->verbatim) = (struct range){start, size};
    core_expect(&selection->process->core, start, size);
}

/* Memory that is kept for whatever it may hold. */
static void add_bulk(struct memory_selection *selection, uint64_t start, uint64_t size)
{
    *vector_add(selection->bulk) = (struct range){start, size};
    core_expect(&selection->process->core, start, size);
}

/* Return addresses are checked against the code before them. Binaries have that, except for generated code
 * and the vDSO; and calls between modules go through the caller's linkage table. */
static void add_code(struct memory_selection *selection, uint64_t address)
{
    struct process *process = selection->process;
    struct module *module = module_at(process, address);
    if (!memory_is_code(process, address) || (module && module->is_on_stack))
        return;
    if (!module && selection->code_pointers++ < MOST_CODE_POINTERS)
        add(selection, address - LONGEST_INSTRUCTION, 2 * LONGEST_INSTRUCTION);
    if (!module)
        return;
    module->is_on_stack = true;
    if (module->is_vdso)
        add(selection, module->start,
            MIN(memory_region(process, module->start).end - module->start, WHOLE_STACK));
    uint64_t table = module_dynamic_entry(process, module, DT_PLTGOT);
    uint64_t size = module_dynamic_entry(process, module, DT_PLTRELSZ) / sizeof(Elf64_Rela) * 8 + 3 * 8;
    if (table)
        add(selection, table < module->start ? table + module->bias : table, MIN(size, LINKAGE_TABLE));
    /* Code built with -fno-plt calls through the rest of the table, which ends the read-only data. */
    if (module->dynamic && !memory_allows(process, module->dynamic, PF_W))
        add(selection, module->dynamic,
            MIN(memory_region(process, module->dynamic).end - module->dynamic, LINKAGE_TABLE));
}

static void add_code_on_stack(struct memory_selection *selection, struct region stack)
{
    uint64_t words[PAGE / 8];
    for (uint64_t at = stack.start & -(uint64_t)8; at < stack.end; at += sizeof words) {
        size_t count = memory_read_some(selection->process, at, words, MIN(sizeof words, stack.end - at)) / 8;
        for (size_t i = 0; i < count; i++)
            if (words[i] >= PAGE && !region_has(stack, words[i]))
                add_code(selection, words[i] & selection->process->core.code_mask);
    }
}

/* Returns the part from the stack pointer up. */
static struct region add_stack(struct memory_selection *selection, uint64_t sp)
{
    struct region stack = memory_stack(selection->process, sp);
    uint64_t start = MAX(sp, stack.start), depth = stack.end - MIN(start, stack.end);
    uint64_t below = MIN(start - stack.start, STACK_BELOW), kept = depth <= WHOLE_STACK ? depth : STACK_TOP;
    add_bulk(selection, start - below, below + kept);
    if (kept < depth)
        add_bulk(selection, stack.end - STACK_ROOT, STACK_ROOT);
    return (struct region){start, start + kept};
}

/* It comes before the stack at the registers, since a runtime may know where that ends. */
static void add_runtime_state(struct memory_selection *selection, const struct thread *thread,
                              const struct registers *registers)
{
    struct process *process = selection->process;
    struct runtime_memory memory = {selection->verbatim, selection->bulk};
    runtimes_select_memory(process, thread, registers, &memory);
    uint64_t sp = registers->value[process->arch->sp];
    if (memory.other_sp && !region_has(memory_stack(process, memory.other_sp), sp))
        add_code_on_stack(selection, add_stack(selection, memory.other_sp));
}

/* A handler's frames lead to other registers, and from an alternate stack to another stack. */
static void add_context(struct memory_selection *selection, const struct registers *registers,
                        struct region covered)
{
    struct process *process = selection->process;
    uint64_t sp = registers->value[process->arch->sp];
    for (int number = 0; number < process->arch->register_count; number++)
        if (registers->value[number] >= PAGE)
            add_bulk(selection, registers->value[number] - POINTED_BEFORE, POINTED_BEFORE + POINTED_AFTER);
    add(selection, registers->pc - MIN(registers->pc, POINTED_BEFORE), 2 * POINTED_BEFORE);
    add(selection, sp - MIN(sp, RED_ZONE), RED_ZONE + sizeof sp); /* up to the slot that `ret` reads */
    add_code(selection, registers->pc);
    if (signal_just_raised(process, registers) == SIGABRT) {
        selection->aborted = true;
        selection->abort_sp = sp;
    }
    add_runtime_state(selection, process->core.threads.items, registers);
    struct region stack = region_has(covered, sp) ? (struct region){0} : add_stack(selection, sp);
    if (image_incomplete(process->core.image))
        return;
    size_t before = selection->verbatim->count;
    exception_memory(process, registers, selection->verbatim);
    selection->has_reason |= selection->verbatim->count > before;
    add_code_on_stack(selection, stack);
    struct region unsearched = stack;
    for (struct signal_frame frame; signal_frame_find(process, unsearched, &frame);
         unsearched.start = frame.address + 1) {
        add(selection, frame.address, process->arch->signal_frame_size); /* without the vector registers */
        struct signal_info cause = signal_frame_cause(process, &frame);
        selection->faulted |= signal_is_fault(&cause);
        if (selection->contexts++ < MOST_CONTEXTS)
            add_context(selection, &frame.registers, stack);
    }
}

static void add_thread(struct memory_selection *selection, const struct thread *thread, uint64_t size)
{
    struct process *process = selection->process;
    struct range top = thread_stack_top(process, thread, size);
    add_bulk(selection, top.offset - RED_ZONE, top.size + RED_ZONE);
    if (thread->thread_pointer && top.size + THREAD_DESCRIPTOR <= size)
        add_bulk(selection, thread->thread_pointer, THREAD_DESCRIPTOR);
    add_code(selection, thread->registers.pc);
    add_code_on_stack(selection, (struct region){top.offset, top.offset + top.size});
    add_runtime_state(selection, thread, &thread->registers);
}

/* As the analyzer decides, but from the core alone. Process 1 of a container ends its abort in a fault. */
static bool may_be_hang(const struct memory_selection *selection)
{
    const struct process *process = selection->process;
    const struct core *core = &process->core;
    if (core->threads.count > MOST_KEPT_THREADS || image_incomplete(core->image) || selection->faulted)
        return false;
    if (core->pid == 1 && core->signal.number == SIGSEGV && core->signal.code == SI_KERNEL)
        return true;
    return signal_may_end_hang(&core->signal) &&
           !(core->threads.items->registers.flags & process->arch->fault_flag &&
             core->signal.sender == core->pid);
}

/* Returns whether all threads are kept. */
static bool add_threads(struct memory_selection *selection)
{
    struct process *process = selection->process;
    const struct core *core = &process->core;
    if (!may_be_hang(selection))
        return false;
    GUARD(wait_graph_release) struct wait_graph graph = {0};
    wait_graph_read(process, &core->threads.items->registers, &graph);
    wait_graph_solve(&graph);
    bool is_own = core->signal.number && core->signal.sender == core->pid;
    if (is_own && selection->has_reason && !graph.deadlocked && !graph.blocked_on_locks)
        return false;
    size_t causes = 0;
    FOR_EACH (waiter, &graph.threads) {
        bool is_cause = waiter->role <= THREAD_BLOCKING && causes++ < MOST_CAUSES;
        wait_memory(process, &waiter->thread->registers, selection->verbatim);
        if (waiter != graph.threads.items)
            add_thread(selection, waiter->thread,
                       is_cause ? STACK_TOP : MIN(THREAD_STACK, THREAD_STACKS / graph.threads.count));
    }
    return true;
}

/* The head of the loader's list, and the list itself where none can be made. */
static void add_links(struct memory_selection *selection)
{
    GUARD(vector_release) link_list links = {0};
    char path[PAGE];
    add(selection, loader_head(selection->process), LOADER_HEAD_SIZE);
    if (!links_root(selection->process))
        loader_links(selection->process, &links);
    FOR_EACH (link, &links) {
        add(selection, link->address, sizeof link->entry);
        if (memory_text(selection->process, link->entry.name, path, sizeof path))
            add(selection, link->entry.name, strlen(path) + 1 + 8);
    }
}

/* A module without a build id is recognized by its first page and its dynamic section. */
static void add_modules(struct memory_selection *selection)
{
    struct process *process = selection->process;
    FOR_EACH (module, &process->modules) {
        bool whole_page = !module->build_id || module == process->loader;
        add(selection, module->start, whole_page ? PAGE : module->header_size);
        if (module->dynamic && (whole_page || module == process->program))
            add(selection, module->dynamic, DYNAMIC_SIZE);
    }
}

bool select_specimen_memory(struct process *process, range_list *memory, range_list *verbatim)
{
    const struct core *core = &process->core;
    struct memory_selection selection = {process, memory, verbatim,
                                         .aborted = core->signal.number == SIGABRT || core->pid == 1};
    uint64_t thread_pointer = core->threads.items[0].thread_pointer;
    add_context(&selection, &core->threads.items[0].registers, (struct region){0});
    if (thread_pointer)
        add_bulk(&selection, thread_pointer - TLS_BELOW, TLS_BELOW + TLS_ABOVE);
    add_modules(&selection);
    add_links(&selection);
    add(&selection, core_auxv(core, AT_EXECFN), PROGRAM_PATH_SIZE);
    cpu_memory(process, verbatim);
    struct region strings = environment_within_reach(process);
    add(&selection, strings.start, strings.end - strings.start);
    size_t before = verbatim->count;
    if (selection.aborted)
        message_memory(process,
                       selection.abort_sp ?: core->threads.items[0].registers.value[process->arch->sp],
                       verbatim);
    selection.has_reason |= verbatim->count > before;
    const struct thread *failed = runtimes_failed_thread(process);
    if (failed != core->threads.items) {
        selection.contexts = 0;
        add_context(&selection, &failed->registers, (struct region){0});
        add_bulk(&selection, failed->thread_pointer - TLS_BELOW, TLS_BELOW + TLS_ABOVE);
    }
    bool keeps_threads = add_threads(&selection) || failed != core->threads.items;
    FOR_EACH (range, verbatim)
        *vector_add(memory) = *range;
    return keeps_threads;
}
