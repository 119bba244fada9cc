#include "analyzer/process/signal_frame.h"

#include <signal.h>

enum { FRAME_ALIGNMENT = 16 };

bool signal_frame_at(struct process *process, uint64_t address, struct signal_frame *frame)
{
    uint8_t bytes[MOST_SIGNAL_FRAME];
    return address % FRAME_ALIGNMENT == 0 &&
           core_read(&process->core, address, bytes, process->arch->signal_frame_size) == PRESENT &&
           process->arch->read_signal_frame(bytes, address, frame);
}

bool signal_frame_find(struct process *process, struct region range, struct signal_frame *frame)
{
    uint8_t bytes[PAGE + MOST_SIGNAL_FRAME];
    size_t size = process->arch->signal_frame_size;
    uint64_t at = (range.start + FRAME_ALIGNMENT - 1) & -(uint64_t)FRAME_ALIGNMENT;
    for (uint64_t next; at >= range.start && at < range.end; at = next) {
        next = (at | (PAGE - 1)) + 1;
        size_t span = MIN(next, range.end) - at, got = memory_read_some(process, at, bytes, span + size);
        for (size_t offset = 0; offset < span && offset + size <= got; offset += FRAME_ALIGNMENT)
            if (process->arch->read_signal_frame(bytes + offset, at + offset, frame))
                return true;
    }
    return false;
}

bool signal_is_fatal(int number)
{
    static const uint64_t FATAL = 1ULL << SIGSEGV | 1ULL << SIGBUS | 1ULL << SIGILL | 1ULL << SIGFPE |
                                  1ULL << SIGABRT | 1ULL << SIGTRAP | 1ULL << SIGSYS | 1ULL << SIGQUIT |
                                  1ULL << SIGXCPU | 1ULL << SIGXFSZ;
    return number > 0 && number < 64 && FATAL >> number & 1;
}

bool signal_is_fault(const struct signal_info *info)
{
    int number = info->number;
    return (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE) &&
           (!info->has_code || info->code > 0);
}

bool signal_may_end_hang(const struct signal_info *info)
{
    bool is_sent = info->has_code && info->code <= 0;
    return !info->number || is_sent || info->number == SIGABRT || info->number == SIGQUIT ||
           info->number == SIGXCPU;
}

/* Before glibc 2.34, raise blocks all signals while it sends one. So the signal arrives when the mask is put
 * back, and only the core's own note tells which it is. */
static bool just_unblocked_abort(const struct process *process, const struct registers *registers)
{
    enum { MASK_SIZE = 8 };
    const struct signal_info *signal = &process->core.signal;
    const int *arguments = process->arch->syscall_arguments;
    const uint64_t *value = registers->value;
    bool sets_mask = (arguments[0] == process->arch->exception || value[arguments[0]] == SIG_SETMASK) &&
                     value[arguments[1]] >= PAGE && !value[arguments[2]] && value[arguments[3]] == MASK_SIZE;
    return sets_mask && !value[process->arch->exception] && !(registers->flags & process->arch->fault_flag) &&
           signal->number == SIGABRT && signal->has_code && signal->code == SI_TKILL &&
           signal->sender == process->core.pid;
}

int signal_just_raised(const struct process *process, const struct registers *registers)
{
    const struct arch *arch = process->arch;
    const uint64_t *value = registers->value;
    uint64_t pid = (uint64_t)process->core.pid, tid = (uint64_t)process->core.threads.items[0].tid;
    /* The call's result has replaced its first argument where the two share a register. */
    uint64_t first = arch->syscall_arguments[0] == arch->exception ? pid : value[arch->syscall_arguments[0]];
    uint64_t second = value[arch->syscall_arguments[1]], third = value[arch->syscall_arguments[2]];
    if (just_unblocked_abort(process, registers))
        return SIGABRT;
    if (value[arch->exception] || registers->flags & arch->fault_flag || (first != pid && first != tid))
        return 0;
    if (second == tid && third < NSIG && signal_is_fatal((int)third))
        return (int)third;
    return second < NSIG && signal_is_fatal((int)second) && arch->fault_flag ? (int)second : 0;
}

/* Whether a siginfo is the one that goes with a trap, and no leftover. */
static bool agrees(const struct signal_info *info, const struct signal_info *trap)
{
    if (!signal_is_fault(info))
        return false;
    return trap->has_code ? info->number == trap->number
                          : info->address == trap->address || info->code == SI_KERNEL;
}

/* The CPU's account of a page fault does not say whether the page was mapped or had a file behind it. */
static struct signal_info complete(struct process *process, struct signal_info trap)
{
    if (trap.has_code)
        return trap;
    bool mapped = memory_allows(process, trap.address, 0);
    if (mapped && process->core.signal.number == SIGBUS)
        return (struct signal_info){SIGBUS, BUS_ADRERR, true, trap.address};
    return (struct signal_info){SIGSEGV, mapped ? SEGV_ACCERR : SEGV_MAPERR, true, trap.address};
}

/* Trap 0 is also what a thread has that never faulted, and aarch64 keeps an old fault for ever. */
static bool is_borne_out(struct process *process, const struct signal_frame *frame)
{
    struct instruction instruction;
    bool died_of_it = frame->trap.number == process->core.signal.number;
    if (!process->arch->fault_flag)
        return died_of_it && !frame->info.number;
    return frame->trap.number != SIGFPE || died_of_it ||
           (memory_instruction(process, frame->registers.pc, &instruction) &&
            instruction.kind == INSTRUCTION_DIVIDE);
}

static bool follows_breakpoint(struct process *process, const struct signal_frame *frame)
{
    struct instruction last;
    return frame->met_breakpoint && !frame->trap.number &&
           memory_instruction(process, frame->registers.pc - 1, &last) && last.kind == INSTRUCTION_TRAP &&
           last.length == 1;
}

/* Without SA_SIGINFO the kernel leaves a frame's siginfo as it found it, and small numbers that earlier calls
 * left there can pass for a signal. They seldom come with a code and a sender that fit it. */
static bool is_possible(const struct signal_info *info)
{
    enum { MOST_PID = 1 << 22, LAST_FAULT_CODE = 15, SENT_BY_EXEC = -7 };
    if (info->code == SI_USER || info->code == SI_TKILL || info->code == SI_QUEUE)
        return info->sender >= 0 && info->sender <= MOST_PID;
    if (info->code < 0)
        return info->code >= SENT_BY_EXEC || info->code == SI_ASYNCNL;
    if (info->code == SI_KERNEL)
        return true;
    if (signal_is_fatal(info->number))
        return info->code <= LAST_FAULT_CODE;
    if (info->number == SIGCHLD)
        return info->code <= CLD_CONTINUED && info->sender > 0 && info->sender <= MOST_PID;
    /* F_SETSIG gives any signal the codes of SIGPOLL, with the events of poll in place of an address. */
    return info->code <= POLL_HUP && info->address && info->address <= UINT16_MAX;
}

struct signal_info signal_frame_cause(struct process *process, const struct signal_frame *frame)
{
    const struct signal_info *info = &frame->info, *trap = &frame->trap;
    int raised = signal_just_raised(process, &frame->registers);
    if (trap->number && agrees(info, trap))
        return *info;
    if (follows_breakpoint(process, frame))
        return (struct signal_info){SIGTRAP, SI_KERNEL, true};
    if (raised)
        return (struct signal_info){raised, SI_TKILL, true, .sender = process->core.pid};
    if (trap->number && is_borne_out(process, frame))
        return complete(process, *trap);
    /* A fault that set no resume flag is left from an earlier frame in the same place, unless no instruction
     * caused it: a machine check, or a sigreturn that the kernel refused. */
    bool is_machine_check =
        info->number == SIGBUS && info->code >= BUS_MCEERR_AR && info->code <= BUS_MCEERR_AO;
    bool is_refusal = info->code == SI_KERNEL && info->number == process->core.signal.number;
    bool stale = signal_is_fault(info) && !is_machine_check && !is_refusal &&
                 process->arch->fault_flag & ~frame->registers.flags;
    return stale || !is_possible(info) ? (struct signal_info){0} : *info;
}
