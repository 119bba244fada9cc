/* Which address faulted, through which operand, and what lies there. */
#include "analyzer/forensics/crash.h"

#include <signal.h>

/* Linux maps nothing under this by default. */
#define NULL_REACH (64 * KIB)
#define LARGEST_LIBRARY (256 * MIB)

static bool signal_has_address(const struct signal_info *signal)
{
    return signal->has_code && signal->code != SI_KERNEL;
}

static bool operand_address(struct crash *crash, const struct memory_operand *operand, uint64_t *address)
{
    return code_operand_address(crash->process, operand, &crash->registers, address);
}

static void find_operand_at(struct crash *crash, uint64_t fault)
{
    enum { WIDEST_ACCESS = 64 };
    uint64_t address;
    for (size_t i = crash->instruction.memory_count; i-- > 0;)
        if (operand_address(crash, &crash->instruction.memory[i], &address) &&
            fault - address < WIDEST_ACCESS)
            crash->operand = &crash->instruction.memory[i];
}

/* The kernel gives no address for a general protection fault, nor when it cannot push a handler's frame. */
static struct maybe find_refused_operand(struct crash *crash)
{
    const struct instruction *instruction = &crash->instruction;
    for (const struct memory_operand *operand = instruction->memory;
         operand < instruction->memory + instruction->memory_count; operand++) {
        uint64_t address;
        if (!operand_address(crash, operand, &address))
            continue;
        uint32_t needed = operand->writes ? PF_W : PF_R;
        uint64_t last = address + MAX(operand->size, 1) - 1;
        bool allowed = memory_allows(crash->process, address, needed);
        crash->misaligned_operand = allowed && instruction->alignment && address % instruction->alignment;
        if (allowed && !crash->misaligned_operand && memory_allows(crash->process, last, needed))
            continue;
        crash->operand = operand;
        return known((int64_t)(allowed && !crash->misaligned_operand ? last & -(uint64_t)PAGE : address));
    }
    return (struct maybe){0};
}

static struct maybe find_address(struct crash *crash)
{
    const struct arrival *arrival = &crash->walk.arrival;
    if (arrival->kind)
        return known((int64_t)arrival->target);
    if (!signal_has_address(&crash->signal))
        return crash->has_instruction ? find_refused_operand(crash) : (struct maybe){0};
    if (crash->has_instruction)
        find_operand_at(crash, crash->signal.address & ~crash->process->arch->address_tag_mask);
    return known((int64_t)crash->signal.address);
}

static bool is_near_null(struct crash *crash, uint64_t address)
{
    const struct memory_operand *operand = crash->operand;
    bool null_base = operand && operand->base != NO_REGISTER && operand->index == NO_REGISTER &&
                     !operand->thread_relative && !crash->registers.value[operand->base] &&
                     address < 16 * MIB;
    return address < NULL_REACH || -address <= PAGE || null_base;
}

/* A frame that is larger than the guard under its stack ends in whatever lies beyond. The fault is then in
 * that frame, or in those of the functions that it has called. */
static bool has_jumped_guard(struct crash *crash, struct maybe fault)
{
    enum { NEAR_TOP = 16 };
    const struct walk *walk = &crash->walk;
    for (size_t i = 0; i + 1 < MIN(walk->frames.count, NEAR_TOP); i++) {
        const struct walked_frame *frame = &walk->frames.items[i], *caller = frame + 1;
        while (caller->has_left && caller + 1 < walk->frames.items + walk->frames.count)
            caller++;
        if (!frame->sp || caller->sp <= frame->sp || caller->trust != TRUST_CFI)
            continue;
        struct region stack = memory_region(crash->process, caller->sp - 8);
        if (frame->sp >= stack.start)
            continue;
        /* Code that switches stacks has such a rule too, so only the innermost frame may be of any size. */
        if (i && caller->sp - frame->sp > LARGEST_FRAME)
            return false;
        struct region frames = {crash_sp(crash) - RED_ZONE, stack.start};
        return fault.known ? region_has(frames, (uint64_t)fault.value) : !i;
    }
    return false;
}

/* The fault lies under the stack, in the frame that the stack pointer was making room for. */
static bool is_stack_exhausted(struct crash *crash, struct maybe fault)
{
    uint64_t sp = crash_sp(crash), address = (uint64_t)fault.value;
    struct region stack = memory_stack(crash->process, sp);
    if (crash->walk.arrival.kind)
        return false;
    if (has_jumped_guard(crash, fault))
        return true;
    if (stack.start == stack.end)
        return false;
    /* A stack pointer far under a stack is a large frame only if the chain leads back to that stack. */
    const struct walk *walk = &crash->walk;
    if (sp + NULL_REACH < stack.start &&
        (walk->frames.count < 2 || walk->frames.items[1].trust != TRUST_CFI) &&
        !region_has(stack, crash->registers.value[crash->process->arch->fp]))
        return false;
    if (!fault.known)
        return !crash->has_instruction ? sp < stack.start + RED_ZONE : sp < stack.start;
    return address < stack.start && address + (sp < stack.start ? RED_ZONE : NULL_REACH) >= sp;
}

/* Whether an unmapped address lies where an unloaded library would have left a hole. The kernel maps
 * downwards, so that is between two libraries, or under the lowest mapping of their area. */
static bool is_among_libraries(struct process *process, uint64_t address)
{
    const struct module *loader = process->loader;
    const struct segment *segment = vector_floor(&process->core.segments, address);
    /* An overwritten pointer that leads into a freed mapping points at its start, or at a block of malloc. */
    if (address % PAGE == 0 || address % PAGE == 16)
        return false;
    const struct segment *end = process->core.segments.items + process->core.segments.count;
    if (!loader || !segment || address >= loader->start || module_at(process, address) ||
        memory_allows(process, address, 0))
        return false;
    /* From the hole up to the loader, which is mapped first, no gap is larger than a library. */
    for (uint64_t reached = address; ++segment < end && reached < loader->start; reached = segment->end)
        if (segment->start - reached > LARGEST_LIBRARY)
            return false;
    return true;
}

static void describe_arrival(struct crash *crash)
{
    const struct arrival *arrival = &crash->walk.arrival;
    struct features *features = &crash->record->features;
    features->arrival = arrival->kind == ARRIVAL_UNKNOWN ? ARRIVAL_NONE : arrival->kind;
    if (arrival->kind) {
        features->target = known((int64_t)arrival->target);
        features->among_libraries = known(is_among_libraries(crash->process, arrival->target));
        features->access = FAULT_EXECUTE;
    } else if (crash->operand && crash->misaligned_operand) {
        features->access = FAULT_MISALIGNED;
    } else if (crash->operand) {
        features->access = crash->operand->writes ? FAULT_WRITE : FAULT_READ;
    }
}

void crash_explain_access(struct crash *crash)
{
    struct record *record = crash->record;
    const struct signal_info *signal = &crash->signal;
    if (!signal_is_fault(signal) || record->features.aborted.value ||
        (record->features.sender && !signal->has_code))
        return;
    if (signal->number != SIGSEGV && signal->number != SIGBUS) {
        record->fault_address = known((int64_t)crash->registers.pc);
        return;
    }
    record->fault_address = find_address(crash);
    describe_arrival(crash);
    if (record->fault_address.known) {
        uint64_t address = (uint64_t)record->fault_address.value;
        record->features.fault_mapped = known(memory_allows(crash->process, address, 0));
        record->features.near_null = known(is_near_null(crash, address));
    }
    record->features.stack_exhausted =
        known(signal->number == SIGSEGV && is_stack_exhausted(crash, record->fault_address));
}
