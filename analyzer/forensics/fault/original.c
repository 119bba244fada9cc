/* Finds the original fault under whatever handler ran. */
#include "analyzer/forensics/crash.h"

#include "analyzer/forensics/signal_names.h"
#include "base/text.h"

#include <signal.h>

static bool sent_by_itself(const struct crash *crash, const struct signal_info *info)
{
    return info->number && info->has_code && info->code <= 0 && info->sender == crash->process->core.pid;
}

static void adopt(struct crash *crash, const struct signal_frame *frame, struct signal_info cause,
                  enum handler_outcome handler)
{
    struct features *features = &crash->record->features;
    crash->registers = frame->registers;
    crash->signal = cause;
    if (!features->handler)
        features->handler = handler;
    features->handler_on_stack = known(!frame->on_alternate_stack);
}

static bool halts_at(struct crash *crash, uint64_t pc)
{
    struct instruction instruction;
    return memory_instruction(crash->process, pc, &instruction) && instruction.kind == INSTRUCTION_HALT;
}

static bool has_frame_of(struct crash *crash, const struct signal_frame *under, const char *function)
{
    FOR_EACH (frame, &crash->walk.frames) {
        if (frame->pc == under->registers.pc && frame->trust == TRUST_CONTEXT)
            break;
        if (text_equal(code_name(crash->process, walked_pc(frame)), function))
            return true;
    }
    return false;
}

/* A handler without SA_SIGINFO has raised SIGABRT, and its frame does not say which signal it had caught. The
 * kernel blocks that signal while the handler runs, unless it is told to block none or more. So one other
 * signal that is newly blocked was the handler's, and the abort is the program's own. Several tell nothing,
 * but a handler that raises a signal without abort() passes its own on. */
static enum signal_sender sender_under_aborting_handler(struct crash *crash, const struct signal_frame *frame)
{
    static const char *const RAISERS[] = {"raise", "gsignal", "abort", NULL};
    uint64_t others =
        crash->process->core.threads.items[0].blocked & ~frame->blocked & ~(1ULL << (SIGABRT - 1));
    if (__builtin_popcountll(others) == 1)
        return SENDER_SELF;
    /* Older C libraries take the signal that they raised a few instructions after they sent it. */
    if (text_among(code_name(crash->process, frame->registers.pc), RAISERS))
        return SENDER_SELF;
    bool has_names = code_function_start(crash->process, crash->registers.pc);
    return has_names && (!others || !has_frame_of(crash, frame, "abort")) ? SENDER_OUTSIDE : SENDER_UNKNOWN;
}

/* The handler is still running. The outermost fatal signal came first; any other signal is a bystander, and a
 * crash inside its handler keeps its frames. */
static bool leave_running_handlers(struct crash *crash)
{
    struct signal_info last = crash->signal;
    /* A handler may also queue the fault's own siginfo again. */
    bool crashed = signal_is_fault(&last) && last.has_code &&
                   !(crash->process->arch->fault_flag & ~crash->registers.flags) &&
                   !halts_at(crash, crash->registers.pc);
    bool left = false;
    FOR_EACH (frame, &crash->walk.signals) {
        struct signal_info cause = signal_frame_cause(crash->process, frame);
        /* Without SA_SIGINFO a frame does not say which signal was sent; a handler re-raises its own. */
        if (!cause.number && !left && sent_by_itself(crash, &last)) {
            enum signal_sender sender =
                last.number == SIGABRT ? sender_under_aborting_handler(crash, frame) : SENDER_OUTSIDE;
            if (sender == SENDER_OUTSIDE) {
                cause = (struct signal_info){last.number};
                crash->record->features.sender = sender;
            }
            crash->sender_is_unknown = sender == SENDER_UNKNOWN;
        }
        if (signal_is_fatal(cause.number)) {
            adopt(crash, frame, cause, crashed ? HANDLER_CRASHED : HANDLER_NESTED);
            crash->sender_is_unknown = false;
            left = true;
        }
    }
    return left;
}

/* A handler that has returned leaves its frame under the red zone, with the very same registers. */
static bool find_dead_frame(struct crash *crash, struct signal_frame *frame)
{
    uint64_t sp = crash_sp(crash);
    /* Only the largest FPU states push it further than a page down. */
    struct region ranges[] = {{sp - PAGE, sp}, {sp - SIGNAL_FRAME_REACH, sp - PAGE}};
    for (struct region *range = ranges; range < ranges + COUNT_OF(ranges); range++)
        for (; signal_frame_find(crash->process, *range, frame); range->start = frame->address + 1)
            if (frame->registers.pc == crash->registers.pc &&
                !memcmp(frame->registers.value, crash->registers.value, sizeof frame->registers.value))
                return true;
    return false;
}

/* Raised while it was blocked, the signal kills as soon as the handler returns. */
static void leave_finished_handler(struct crash *crash)
{
    struct features *features = &crash->record->features;
    struct signal_info last = crash->signal, unsent = {last.number};
    struct signal_frame frame;
    bool resent = sent_by_itself(crash, &last) && !signal_just_raised(crash->process, &crash->registers);
    /* A handler that let the fault happen again matters only where it may have erased the unwinder race's
     * proof. */
    bool may_be_race =
        crash->walk.arrival.kind == ARRIVAL_RETURN &&
        memory_allows(crash->process, crash->registers.value[crash->process->arch->exception], PF_W);
    if (!resent && !may_be_race)
        return;
    if (find_dead_frame(crash, &frame)) {
        struct signal_info cause = signal_frame_cause(crash->process, &frame);
        if (!cause.number && resent)
            features->sender = SENDER_OUTSIDE;
        if (!signal_is_fatal(cause.number))
            cause = resent ? unsent : last;
        adopt(crash, &frame, cause, resent ? HANDLER_DEFERRED : HANDLER_RETURNED);
    } else if (resent && signal_is_fault(&unsent) &&
               crash->registers.flags & crash->process->arch->fault_flag) {
        /* Nothing points to its frame on the alternate stack, but the registers are those of a fault. */
        crash->signal = unsent;
        features->handler = HANDLER_DEFERRED;
        features->handler_on_stack = known(false);
    }
}

static enum signal_sender sender_of(const struct crash *crash)
{
    const struct signal_info *signal = &crash->signal;
    if (signal->has_code && signal->code <= 0 && signal->code != SI_TIMER)
        return sent_by_itself(crash, signal) ? SENDER_SELF : SENDER_OTHER_PROCESS;
    if (signal->has_code || signal_is_fault(signal))
        return signal->has_code ? SENDER_KERNEL : SENDER_UNKNOWN;
    return signal_just_raised(crash->process, &crash->registers) ? SENDER_SELF : SENDER_UNKNOWN;
}

static void describe(struct crash *crash)
{
    const struct arch *arch = crash->process->arch;
    struct record *record = crash->record;
    *vector_add(&record->registers) = (struct named_word){arch->pc_name, crash->registers.pc};
    for (int number = 0; number < arch->register_count; number++)
        *vector_add(&record->registers) =
            (struct named_word){arch->register_names[number], crash->registers.value[number]};
    *vector_add(&record->registers) = (struct named_word){arch->flags_name, crash->registers.flags};

    char text[INSTRUCTION_TEXT_SIZE];
    uint64_t pc = crash->registers.pc - crash->registers.after_trap;
    crash->has_instruction = memory_instruction(crash->process, pc, &crash->instruction);
    if (crash->has_instruction &&
        (signal_is_fault(&crash->signal) || crash->instruction.kind == INSTRUCTION_TRAP))
        record->instruction = record_text(record, instruction_text(crash->process->decoder, text));
    if (!crash->signal.number)
        return;
    record->signal = signal_name(&record->arena, crash->signal.number);
    record->si_code = signal_code_name(&record->arena, &crash->signal);
    record->features.system_call = refused_call_name(&record->arena, &crash->signal);
    if (!crash->sender_is_unknown && (!record->features.sender || crash->signal.has_code))
        record->features.sender = sender_of(crash);
    /* A process outside the pid namespace shows as 0. */
    int code = crash->signal.code;
    if (record->features.sender == SENDER_OTHER_PROCESS && crash->signal.sender > 0 &&
        (code == SI_USER || code == SI_TKILL || code == SI_QUEUE))
        record->sender_pid = known(crash->signal.sender);
    bool halted = crash->has_instruction && crash->instruction.kind == INSTRUCTION_HALT &&
                  signal_is_fault(&crash->signal);
    record->features.aborted = known(crash->signal.number == SIGABRT || halted);
}

/* x86 reports `int3` with the pc after it, which may be the start of another function. */
static bool is_breakpoint(const struct signal_info *signal)
{
    return signal->number == SIGTRAP && signal->has_code && signal->code == SI_KERNEL;
}

static void walk_from_fault(struct crash *crash)
{
    crash->registers.after_trap = is_breakpoint(&crash->signal);
    walk_release(&crash->walk);
    walk_stack(crash->process, &crash->registers, &crash->walk);
}

void crash_find_fault(struct crash *crash)
{
    struct process *process = crash->process;
    crash->registers = process->core.threads.items[0].registers;
    crash->signal = process->core.signal;
    walk_from_fault(crash);
    if (crash->signal.number && leave_running_handlers(crash))
        walk_from_fault(crash);
    if (crash->signal.number)
        leave_finished_handler(crash);
    if (is_breakpoint(&crash->signal) && !crash->registers.after_trap)
        walk_from_fault(crash);
    describe(crash);
}
