/* Faults that the instruction cannot have caused. Any doubt counts for the CPU. */
#include "analyzer/forensics/crash.h"

#include <signal.h>

static bool touches(struct crash *crash, uint64_t fault)
{
    const struct instruction *instruction = &crash->instruction;
    if (fault - crash->registers.pc < instruction->length)
        return true;
    for (size_t i = 0; i < instruction->memory_count; i++) {
        uint64_t address;
        if (!code_operand_address(crash->process, &instruction->memory[i], &crash->registers, &address) ||
            fault - address < MAX(instruction->memory[i].size, 8))
            return true;
    }
    /* Pushing a handler's frame, or popping into memory, uses the stack beyond the operands. */
    return fault - (crash_sp(crash) - 16) < 32;
}

/* Another thread or a handler may have mapped the page since. */
static bool was_accessible(struct crash *crash, uint64_t fault)
{
    const struct core *core = &crash->process->core;
    bool undisturbed =
        MAX(core->threads.count, core->original.thread_count) == 1 && !crash->record->features.handler;
    return undisturbed && crash->signal.number == SIGSEGV && crash->signal.code == SEGV_MAPERR &&
           core_segment(core, fault) && memory_allows(crash->process, fault, PF_R);
}

/* Other faults, such as an alignment check or a split lock, come with no address or with another. */
static bool is_page_fault(const struct signal_info *signal)
{
    return signal->number == SIGSEGV ? signal->code <= SEGV_ACCERR : signal->code == BUS_ADRERR;
}

static const char *contradiction(struct crash *crash)
{
    const struct instruction *instruction = &crash->instruction;
    const struct signal_info *signal = &crash->signal;
    switch (signal->number) {
    case SIGILL:
        if (crash->registers.flags & crash->process->arch->branch_flags)
            return NULL;
        return instruction->universal ? "every CPU has this instruction" : NULL;
    case SIGFPE:
        return signal->code == FPE_INTDIV && instruction->universal && instruction->kind != INSTRUCTION_DIVIDE
                   ? "the instruction does not divide"
                   : NULL;
    default:
        if (!instruction->memory_complete || !is_page_fault(signal))
            return NULL;
        if (!touches(crash, signal->address & ~crash->process->arch->address_tag_mask))
            return instruction->memory_count ? "the instruction addresses other memory"
                                             : "the instruction touches no memory";
        return was_accessible(crash, signal->address) ? "the address was mapped" : NULL;
    }
}

/* A program can queue any siginfo for itself. Such a signal lacks the CPU's fault flag or, on a CPU that has
 * none, arrives just after a system call. */
static bool was_queued(struct crash *crash)
{
    const struct arch *arch = crash->process->arch;
    if (arch->fault_flag)
        return !(crash->registers.flags & arch->fault_flag);
    uint32_t previous = 0;
    return !memory_read(crash->process, crash->registers.pc - arch->syscall_length, &previous,
                        arch->syscall_length) ||
           previous == arch->syscall_code;
}

void crash_check_possible(struct crash *crash)
{
    const struct module *module = module_at(crash->process, crash->registers.pc);
    /* Generated code may have been rewritten since, and a binary matched by name may be another. */
    bool code_is_certain = crash->has_instruction && module && !module->matched_by_name;
    if (code_is_certain && signal_is_fault(&crash->signal) && crash->signal.has_code && !was_queued(crash))
        crash->record->features.impossible = contradiction(crash);
}
