#include "analyzer/unwind/search.h"

#include "analyzer/process/signal_frame.h"
#include "analyzer/unwind/missing_code.h"

/* Walks the words of a stack that follow a call. */
struct sweep {
    struct process *process;
    const struct position *from;
    uint64_t slot, end;
    struct call_site site;
    struct position found;
};

static struct sweep sweep_above(struct process *process, const struct position *from)
{
    uint64_t sp = position_sp(process, from) & -(uint64_t)8;
    struct region stack = memory_stack(process, sp);
    uint64_t start = MAX(sp, stack.start);
    return (struct sweep){process, from, start - 8,
                          start + MIN(stack.end - MIN(start, stack.end), SEARCH_REACH)};
}

static bool sweep_next(struct sweep *sweep)
{
    struct process *process = sweep->process;
    for (uint64_t word; (sweep->slot += 8) < sweep->end && memory_word(process, sweep->slot, &word);) {
        sweep->site = code_call_before(process, word & process->core.code_mask);
        if (!site_may_be_call(sweep->site))
            continue;
        sweep->found = position_above(process, sweep->from, word, sweep->slot + 8, TRUST_SCAN);
        sweep->found.sp_is_exact = call_pushes(process->arch);
        return true;
    }
    return false;
}

/* Where the frame pointer says that the return address is. */
static uint64_t recorded_slot(const struct process *process, const struct position *by_pointer)
{
    return position_sp(process, by_pointer) - 8;
}

/* With no code to check against, only a chain of frame records is convincing. */
static bool heads_a_chain(struct sweep *sweep)
{
    enum { CONVINCING = 2 };
    struct process *process = sweep->process;
    uint64_t saved;
    if (!memory_word(process, sweep->slot - 8, &saved))
        return false;
    register_set(&sweep->found.registers, process->arch->fp, saved);
    struct position frame = sweep->found;
    for (int links = 0; links < CONVINCING; links++)
        if (!step_by_frame_pointer(process, &frame, &frame))
            return false;
    return true;
}

static bool is_convincing(struct sweep *sweep, uint64_t joins)
{
    struct process *process = sweep->process;
    if (sweep->site.kind == SITE_UNCHECKED)
        return !joins && heads_a_chain(sweep);
    enum fit fit = code_call_fits(process, &sweep->site, position_pc(sweep->from));
    if (fit == FIT_NO)
        return false;
    /* A caller without a rule cannot be followed, so there the call's target must do. */
    if (!code_rule(process, sweep->found.registers.pc - 1))
        return fit == FIT_YES || (!joins && heads_a_chain(sweep));
    return chain_support(process, &sweep->found, joins) >= (fit == FIT_YES || joins ? 0 : CHAIN_LIKELY);
}

static bool find_fatal_frame(struct process *process, const struct position *frame, uint64_t below,
                             struct position *caller)
{
    struct region range = {position_sp(process, frame), below};
    for (struct signal_frame signal; signal_frame_find(process, range, &signal);
         range.start = signal.address + 1) {
        struct signal_info cause = signal_frame_cause(process, &signal);
        if (signal_is_fatal(cause.number)) {
            *caller = position_above(process, frame, 0, signal.address, TRUST_SCAN);
            return true;
        }
    }
    return false;
}

/* A function that was interrupted may have no frame: it is a leaf, or has only begun. */
static bool step_out_of_leaf(struct process *process, const struct position *frame,
                             const struct position *by_pointer, struct position *caller)
{
    const struct arch *arch = process->arch;
    uint64_t sp = position_sp(process, frame), word;
    if (!frame->interrupted || (call_pushes(arch) ? sp % 16 != 8 || !memory_word(process, sp, &word)
                                                  : !register_get(&frame->registers, arch->link, &word)))
        return false;
    *caller = position_above(process, frame, word, sp + call_pushes(arch), TRUST_SCAN);
    struct call_site site = code_call_before(process, caller->registers.pc);
    if (by_pointer && !call_pushes(arch) && by_pointer->registers.pc == caller->registers.pc)
        return false;
    /* On the stack, a caller that has a rule is left to the search, which can check its chain. */
    bool is_checkable = call_pushes(arch) && code_rule(process, caller->registers.pc - 1);
    return site_may_be_call(site) && !is_checkable &&
           code_call_fits(process, &site, frame->registers.pc) != FIT_NO;
}

/* The code itself tells how large the frame is, where a symbol tells where the function starts. */
static bool step_by_height(struct process *process, const struct position *frame, struct position *caller)
{
    int64_t height = frame->sp_is_exact ? code_height(process, position_pc(frame)) : 0;
    uint64_t sp = position_sp(process, frame) + (uint64_t)height, word;
    if (!height || !memory_word(process, sp - 8, &word))
        return false;
    struct call_site site = code_call_before(process, word);
    enum fit fit = site_may_be_call(site) ? code_call_fits(process, &site, position_pc(frame)) : FIT_NO;
    bool is_proven = fit == FIT_YES && frame->trust != TRUST_SCAN;
    *caller = position_above(process, frame, word, sp, is_proven ? TRUST_RECONSTRUCTED : TRUST_SCAN);
    return fit != FIT_NO;
}

static bool find_return_address(struct process *process, const struct position *frame,
                                struct position *caller)
{
    struct position by_pointer;
    bool has_record = step_by_frame_pointer(process, frame, &by_pointer);
    uint64_t recorded = has_record ? recorded_slot(process, &by_pointer) : 0;
    if (step_by_height(process, frame, caller)) {
        if (recorded_slot(process, caller) == recorded)
            *caller = by_pointer;
        return true;
    }
    if (step_out_of_leaf(process, frame, has_record ? &by_pointer : NULL, caller))
        return true;
    /* The record may be that of a frame further out, if this function keeps no frame pointer. */
    struct sweep sweep = sweep_above(process, frame);
    sweep.end = has_record ? MIN(sweep.end, recorded) : sweep.end;
    while (sweep_next(&sweep))
        if (is_convincing(&sweep, recorded)) {
            *caller = sweep.found;
            return true;
        }
    if (has_record)
        *caller = by_pointer;
    return has_record;
}

/* A record that holds no further one would end the chain, and any zero before a code address looks like it.
 */
static bool is_worth_following(struct process *process, const struct position *guess)
{
    if (!code_is_missing(process, position_pc(guess)))
        return guess->trust == TRUST_FRAME_POINTER;
    return guess->registers.value[process->arch->fp];
}

/* The program's entry has no caller, and a link register is never stale in a leaf. So for these it is proof
 * enough that the call leads into the frame's module. */
static bool needs_no_chain(struct process *process, const struct position *frame,
                           const struct position *guess)
{
    const char *name;
    const struct unwind_rule *rule = code_rule(process, position_pc(guess));
    bool is_entry = rule && rule->returns == RETURN_NOWHERE;
    bool is_in_register = !call_pushes(process->arch) && guess->sp_is_exact;
    uint64_t callee = is_entry || is_in_register ? missing_callee(process, guess->registers.pc, &name) : 0;
    return callee && module_at(process, callee) == module_at(process, position_pc(frame));
}

/* What the code proves comes before a guess, and before a frame pointer that leads past it. */
static bool leave_missing_code(struct process *process, const struct position *frame, struct position *caller)
{
    struct position guess;
    bool has_guess = find_return_address(process, frame, &guess);
    uint64_t limit =
        has_guess && is_worth_following(process, &guess) ? recorded_slot(process, &guess) : UINT64_MAX;
    if (call_pushes(process->arch) && search_past_missing_code(process, frame, limit, caller))
        return true;
    if (!has_guess)
        return false;
    *caller = guess;
    if (guess.trust == TRUST_SCAN && needs_no_chain(process, frame, &guess))
        caller->trust = TRUST_RECONSTRUCTED;
    return true;
}

bool search_caller(struct process *process, const struct position *frame, struct position *caller)
{
    bool found = code_is_missing(process, position_pc(frame)) ? leave_missing_code(process, frame, caller)
                                                              : find_return_address(process, frame, caller);
    uint64_t reach = sweep_above(process, frame).end;
    return find_fatal_frame(process, frame, found ? MIN(position_sp(process, caller), reach) : reach,
                            caller) ||
           found;
}

/* Counts a function's calls that are made at a height and can lead to `callee`, and gives the last. */
static size_t count_calls(struct process *process, uint64_t function, int64_t height, uint64_t callee,
                          uint64_t *returns_to)
{
    uint64_t bias;
    size_t counts[FIT_YES + 1] = {0};
    uint64_t last[FIT_YES + 1] = {0};
    const struct shape *shape = code_shape(process, function, &bias);
    for (size_t i = 0; shape && i < shape->calls.count; i++) {
        const struct shape_call *call = &shape->calls.items[i];
        if (call->height != height)
            continue;
        struct call_site site = code_call_before(process, call->returns_to + bias);
        enum fit fit = callee ? code_call_fits(process, &site, callee) : FIT_UNKNOWN;
        counts[fit]++;
        last[fit] = call->returns_to + bias;
    }
    enum fit best = counts[FIT_YES] ? FIT_YES : FIT_UNKNOWN;
    *returns_to = counts[best] == 1 && shape && shape->is_complete ? last[best] : 0;
    return counts[best];
}

/* Names the lost function from the call that made its frame, if it has a frame of just that size. The call's
 * target may have passed the frame on by a tail call. */
static bool name_by_size(struct process *process, uint64_t entry, int64_t height, uint64_t callee,
                         struct lost_frame *found)
{
    uint64_t bias, returns_to;
    if (entry && count_calls(process, entry, height, callee, &found->returns_to)) {
        found->function = entry;
        return true;
    }
    const struct shape *shape = entry ? code_shape(process, entry, &bias) : NULL;
    size_t fitting = 0;
    for (size_t i = 0; shape && i < shape->exits.count; i++) {
        uint64_t next = shape->exits.items[i].to + bias;
        if (next != found->function && count_calls(process, next, height, callee, &returns_to) &&
            !fitting++) {
            found->function = next;
            found->returns_to = returns_to;
        }
    }
    if (fitting != 1)
        found->function = found->returns_to = 0;
    return fitting == 1;
}

static bool name_lost_function(struct sweep *sweep, int64_t height, int support, uint64_t callee,
                               struct lost_frame *found)
{
    uint64_t entry = code_callee(sweep->process, &sweep->site);
    if (name_by_size(sweep->process, entry, height, callee, found))
        return true;
    found->slipped = height % 16 == 8 && support == CHAIN_SOUND &&
                     name_by_size(sweep->process, entry, height - 8, callee, found);
    return found->slipped;
}

/* A frame of unknown size is the target's if that keeps a frame pointer and passes its frame to no other. */
static uint64_t name_by_record(struct process *process, const struct position *by_pointer)
{
    uint64_t bias;
    struct call_site site = code_call_before(process, by_pointer->registers.pc);
    uint64_t entry = code_callee(process, &site);
    const struct shape *shape = entry ? code_shape(process, entry, &bias) : NULL;
    bool keeps_record = shape && (shape->sets_frame_pointer || !call_pushes(process->arch));
    return keeps_record && !code_makes_tail_calls(process, entry) ? entry : 0;
}

static bool keeps_frame_pointer(struct process *process, const struct position *frame)
{
    const struct unwind_rule *rule = code_rule(process, position_pc(frame));
    return !rule || rule->cfa_register == process->arch->fp;
}

bool search_lost_frame(struct process *process, const struct position *lost, uint64_t callee,
                       struct lost_frame *found)
{
    struct position by_pointer;
    bool has_record = step_by_frame_pointer(process, lost, &by_pointer), has_guess = false;
    uint64_t recorded = has_record ? recorded_slot(process, &by_pointer) : 0;
    struct sweep sweep = sweep_above(process, lost);
    struct position guess = {0};
    sweep.end = has_record ? MIN(sweep.end, recorded + 8) : sweep.end;
    *found = (struct lost_frame){0};
    while (sweep_next(&sweep)) {
        bool is_recorded = sweep.slot == recorded;
        int support =
            sweep.site.kind == SITE_CALL && !is_recorded ? chain_support(process, &sweep.found, 0) : 0;
        int64_t height = (int64_t)(sweep.slot + 8 - position_sp(process, lost));
        if (has_guess && !has_record && sweep.slot >= position_sp(process, &guess) + PAGE)
            break;
        if (support >= 0 && lost->sp_is_exact && name_lost_function(&sweep, height, support, callee, found)) {
            found->caller = is_recorded ? by_pointer : sweep.found;
            found->caller.trust = is_recorded ? TRUST_FRAME_POINTER : TRUST_RECONSTRUCTED;
            return true;
        }
        if (!has_guess && (support == CHAIN_SOUND ||
                           (!has_record && sweep.site.kind == SITE_UNCHECKED && heads_a_chain(&sweep)))) {
            guess = sweep.found;
            has_guess = true;
        }
    }
    if (has_record && (!has_guess || keeps_frame_pointer(process, &guess))) {
        *found = (struct lost_frame){name_by_record(process, &by_pointer), .caller = by_pointer};
        return true;
    }
    found->caller = guess;
    return has_guess;
}
