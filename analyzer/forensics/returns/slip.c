/* States the stack slip that the walk met or, failing that, one that only the ABI's alignment shows. */
#include "analyzer/forensics/crash.h"

enum { MOST_FRAMES_CHECKED = 4096 };

static bool is_misaligned(const struct walked_frame *frame)
{
    return frame->sp % 16 == 8 && !frame->interrupted;
}

/* Go, and code without call frame information such as V8's builtins, have conventions of their own. */
static bool follows_the_abi(struct process *process, const struct walked_frame *frame)
{
    return code_rule(process, walked_pc(frame)) && !code_is_go(process, walked_pc(frame));
}

/* A compiler may leave the stack misaligned for a callee that it knows to need no alignment. */
static bool breaks_the_abi(struct crash *crash, const struct walked_frame *callee,
                           const struct walked_frame *caller)
{
    struct process *process = crash->process;
    if (!callee)
        return crash->walk.arrival.kind == ARRIVAL_CALL && follows_the_abi(process, caller);
    struct module *module = module_at(process, walked_pc(caller)),
                  *called = module_at(process, walked_pc(callee));
    /* The loader's calls for thread-local storage have their own convention too. */
    if (!follows_the_abi(process, callee) || caller->trust == TRUST_SCAN ||
        (called == process->loader && called != module))
        return false;
    uint64_t bias;
    const struct shape *shape = code_shape(process, walked_pc(callee), &bias);
    bool faulted_on_it =
        callee == crash->walk.frames.items && crash->misaligned_operand &&
        region_has(memory_stack(process, crash_sp(crash)), (uint64_t)crash->record->fault_address.value);
    bool must_align =
        (module && called != module) || (shape && shape->needs_alignment && follows_the_abi(process, caller));
    return faulted_on_it || must_align;
}

/* The slip is in the outermost of a run of frames that call with a misaligned stack. */
static struct slip find_by_alignment(struct crash *crash)
{
    const struct walk *walk = &crash->walk;
    const struct walked_frame *frames = walk->frames.items, *outermost = NULL;
    size_t count = MIN(walk->frames.count, MOST_FRAMES_CHECKED);
    bool proven = false;
    for (size_t i = 0; i < count; i++) {
        if (!frames[i].sp)
            continue;
        if (is_misaligned(&frames[i])) {
            size_t callee = i;
            while (callee && frames[callee - 1].has_left)
                callee--;
            proven = proven || breaks_the_abi(crash, callee ? &frames[callee - 1] : NULL, &frames[i]);
            outermost = &frames[i];
        } else if (proven) {
            return (struct slip){-8, walked_pc(outermost), SLIP_ALIGNMENT};
        }
    }
    /* A stack that is misaligned from its root was started so, and that is harmless until a spill faults. */
    bool counts = proven && (walk->end == CHAIN_BROKEN || crash->misaligned_operand);
    return counts ? (struct slip){-8, 0, SLIP_ALIGNMENT} : (struct slip){0};
}

/* Where the CPU checks the alignment, a slip faults at the very next use of the stack, so it is in the first
 * frame. The walk may know which way it went. A stack pointer that is not in a stack is some other damage. */
static struct slip find_at_the_fault(struct crash *crash)
{
    uint64_t sp = crash_sp(crash);
    if (sp % 16 != 8 || !memory_allows(crash->process, sp, PF_W) || !signal_is_fault(&crash->signal))
        return (struct slip){0};
    struct slip slip =
        crash->walk.slip.bytes ? crash->walk.slip : (struct slip){-8, .evidence = SLIP_ALIGNMENT};
    if (!crash->walk.arrival.kind)
        slip.pc = crash->registers.pc;
    return slip;
}

void crash_find_slip(struct crash *crash)
{
    struct features *features = &crash->record->features;
    struct slip slip = crash->walk.slip;
    if (crash->process->arch->stack_always_aligned)
        slip = find_at_the_fault(crash);
    else if (!slip.bytes)
        slip = find_by_alignment(crash);
    if (slip.bytes || crash->walk.end == CHAIN_ROOT)
        features->stack_slip = known(slip.bytes);
    features->slip_evidence = slip.evidence;
    features->slip_function = slip.pc ? crash_function_name(crash, slip.pc) : NULL;
}
