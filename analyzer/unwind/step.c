#include "analyzer/unwind/step.h"

#include "analyzer/process/signal_frame.h"
#include "analyzer/unwind/expression.h"

enum { LONGEST_JOIN = 32 };

struct position position_above(const struct process *process, const struct position *callee,
                               uint64_t return_address, uint64_t sp, enum trust trust)
{
    struct position caller = {.registers = callee->registers, .sp_is_exact = true, .trust = trust};
    caller.registers.known &= process->arch->callee_saved;
    caller.registers.pc = return_address & process->core.code_mask;
    register_set(&caller.registers, process->arch->sp, sp);
    return caller;
}

bool cfa_by_rule(struct process *process, const struct position *frame, const struct unwind_rule *rule,
                 uint64_t *cfa)
{
    bool is_value;
    if (rule->cfa_register == NO_REGISTER)
        return expression_evaluate(process, &rule->cfa, &frame->registers, 0, cfa, &is_value);
    if (!register_get(&frame->registers, rule->cfa_register, cfa))
        return false;
    *cfa += (uint64_t)rule->cfa_offset;
    return true;
}

static bool restore(struct process *process, const struct position *frame, const struct saved_register *saved,
                    uint64_t cfa, uint64_t *value)
{
    bool is_value = false;
    *value = cfa + (uint64_t)saved->offset;
    if (saved->location.count &&
        !expression_evaluate(process, &saved->location, &frame->registers, cfa, value, &is_value))
        return false;
    return is_value || memory_word(process, *value, value);
}

static bool apply(struct process *process, const struct position *frame, const struct unwind_rule *rule,
                  uint64_t cfa, struct position *caller)
{
    uint64_t value;
    if (rule->returns == RETURN_SAVED ? !restore(process, frame, &rule->return_address, cfa, &value)
                                      : !register_get(&frame->registers, rule->return_address.number, &value))
        return false;
    *caller = position_above(process, frame, value, cfa, TRUST_CFI);
    for (size_t i = 0; i < rule->saved_count; i++) {
        const struct saved_register *saved = &rule->saved[i];
        if (restore(process, frame, saved, cfa, &value))
            register_set(&caller->registers, saved->number, value);
        else if (saved->number != process->arch->sp)
            caller->registers.known &= ~(1U << saved->number);
    }
    return true;
}

/* Whether the caller's pc is a place that this frame could return to. */
static enum fit returns_to(struct process *process, const struct position *frame,
                           const struct position *caller)
{
    struct signal_frame signal;
    struct call_site site = code_call_before(process, caller->registers.pc);
    if (site.kind == SITE_CALL)
        return code_call_fits(process, &site, position_pc(frame));
    if (site.kind == SITE_UNCHECKED)
        return FIT_UNKNOWN;
    return signal_frame_at(process, position_sp(process, caller), &signal) ? FIT_YES : FIT_NO;
}

/* The CFA by the stack pointer, for a frame whose rule goes by the frame pointer; or 0. */
static uint64_t cfa_by_height(struct process *process, const struct position *frame,
                              const struct unwind_rule *rule)
{
    bool applies = frame->sp_is_exact && rule->cfa_register == process->arch->fp;
    int64_t height = applies ? code_height(process, position_pc(frame)) : 0;
    return height ? position_sp(process, frame) + (uint64_t)height : 0;
}

int chain_support(struct process *process, const struct position *position, uint64_t slot)
{
    struct position frame = *position, caller;
    struct signal_frame signal;
    int sound = 0;
    for (; sound < CHAIN_SOUND || (slot && sound < LONGEST_JOIN); sound++, frame = caller) {
        const struct unwind_rule *rule = code_rule(process, position_pc(&frame));
        if (sound && signal_frame_at(process, position_sp(process, &frame), &signal))
            return CHAIN_SOUND;
        if (!rule)
            break;
        if (rule->returns == RETURN_NOWHERE)
            return slot ? CHAIN_REFUTED : CHAIN_SOUND;
        uint64_t cfa = cfa_by_height(process, &frame, rule);
        /* Any other register may have been restored from a slipped frame, so it refutes nothing. */
        bool decisive = cfa || rule->cfa_register == process->arch->sp;
        if (!cfa && !cfa_by_rule(process, &frame, rule, &cfa))
            break;
        bool on_stack = cfa >= position_sp(process, &frame) && memory_allows(process, cfa - 8, PF_W);
        if (on_stack && !apply(process, &frame, rule, cfa, &caller))
            break;
        if (!on_stack || returns_to(process, &frame, &caller) == FIT_NO)
            return decisive || slot ? CHAIN_REFUTED : MIN(sound, CHAIN_SOUND - 1);
        if (cfa + (uint64_t)rule->return_address.offset == slot)
            slot = 0;
    }
    return slot ? CHAIN_REFUTED : MIN(sound, CHAIN_SOUND);
}

static bool try_cfa(struct process *process, const struct position *frame, const struct unwind_rule *rule,
                    uint64_t cfa, struct position *caller)
{
    struct position tried;
    if (!apply(process, frame, rule, cfa, &tried))
        return false;
    enum fit fit = returns_to(process, frame, &tried);
    if (fit == FIT_NO || chain_support(process, &tried, 0) < (fit == FIT_YES ? 0 : 1))
        return false;
    *caller = tried;
    caller->trust = TRUST_RECONSTRUCTED;
    return true;
}

/* A frame's CFA, worked out in two ways. Either is 0 if unknown. */
struct cfas {
    uint64_t by_rule, by_height;
};

/* The return address is not where the rule says. Either the frame pointer is damaged, and the stack pointer
 * still tells; or the stack pointer slipped, and the address lies one slot away. */
static bool repair(struct process *process, const struct position *frame, const struct unwind_rule *rule,
                   struct cfas cfas, struct position *caller, struct slip *slip)
{
    if (cfas.by_height && cfas.by_height != cfas.by_rule &&
        try_cfa(process, frame, rule, cfas.by_height, caller))
        return true;
    bool may_have_slipped = !process->arch->stack_always_aligned || position_sp(process, frame) % 16 == 8;
    if (!may_have_slipped || !frame->sp_is_exact || code_is_go(process, position_pc(frame)))
        return false;
    const uint64_t both[] = {cfas.by_rule, cfas.by_height};
    for (int bytes = -8; bytes <= 8; bytes += 16)
        for (size_t i = 0; i < COUNT_OF(both); i++)
            if (both[i] && try_cfa(process, frame, rule, both[i] - (uint64_t)bytes, caller)) {
                *slip = (struct slip){bytes, position_pc(frame), SLIP_RETURN_ADDRESS};
                return true;
            }
    return false;
}

/* Some return addresses follow no call: makecontext and Go's runtime plant them. */
static bool is_planted(struct process *process, const struct position *frame, struct position *caller)
{
    if (!memory_is_code(process, caller->registers.pc))
        return false;
    caller->interrupted = code_call_before(process, caller->registers.pc).kind != SITE_CALL;
    if (code_is_go(process, position_pc(frame)) && code_is_go(process, caller->registers.pc))
        return true;
    if (!caller->interrupted)
        return chain_support(process, caller, 0) != CHAIN_REFUTED;
    return code_starts_context(process, caller->registers.pc);
}

enum step_result step_by_rule(struct process *process, const struct position *frame, struct position *caller,
                              struct slip *slip)
{
    const struct unwind_rule *rule = code_rule(process, position_pc(frame));
    if (!rule || rule->is_signal_frame)
        return STEP_NO_RULE;
    if (rule->returns == RETURN_NOWHERE)
        return STEP_ROOT;
    struct cfas cfas = {.by_height = cfa_by_height(process, frame, rule)};
    if (!cfa_by_rule(process, frame, rule, &cfas.by_rule))
        cfas.by_rule = 0;
    bool applied = cfas.by_rule && apply(process, frame, rule, cfas.by_rule, caller);
    if (applied && returns_to(process, frame, caller) != FIT_NO) {
        if (cfas.by_height && (cfas.by_height + 8 == cfas.by_rule || cfas.by_rule + 8 == cfas.by_height))
            *slip = (struct slip){(int)(cfas.by_height - cfas.by_rule), position_pc(frame), SLIP_FRAME_SIZE};
        return STEP_TAKEN;
    }
    if (image_incomplete(process->core.image))
        return STEP_UNKNOWN;
    if (repair(process, frame, rule, cfas, caller, slip) || (applied && is_planted(process, frame, caller)))
        return STEP_TAKEN;
    if (cfas.by_height && apply(process, frame, rule, cfas.by_height, caller))
        return STEP_DAMAGED;
    if (applied && cfas.by_rule - position_sp(process, frame) < LARGEST_FRAME)
        return STEP_DAMAGED;
    /* A rule that leads off the stack is no use; one that leads to a part that was not saved is right. */
    return cfas.by_rule && memory_allows(process, cfas.by_rule - 8, PF_W) && !applied ? STEP_UNKNOWN
                                                                                      : STEP_NO_RULE;
}

/* A frame's rule says where in the frame its record lies, so its frame pointer gives its stack pointer. */
static void place_by_record(struct process *process, struct position *frame)
{
    const struct arch *arch = process->arch;
    const struct unwind_rule *rule = code_rule(process, position_pc(frame));
    for (size_t i = 0; rule && rule->cfa_register == arch->sp && i < rule->saved_count; i++) {
        const struct saved_register *saved = &rule->saved[i];
        uint64_t sp = frame->registers.value[arch->fp] - (uint64_t)saved->offset - (uint64_t)rule->cfa_offset;
        if (saved->number != arch->fp || saved->location.count ||
            sp - position_sp(process, frame) >= LARGEST_FRAME)
            continue;
        register_set(&frame->registers, arch->sp, sp);
        frame->sp_is_exact = true;
    }
}

bool step_by_frame_pointer(struct process *process, const struct position *frame, struct position *caller)
{
    uint64_t fp, record[2], sp = position_sp(process, frame);
    if (!register_get(&frame->registers, process->arch->fp, &fp) || fp % 8 || fp < sp ||
        fp - sp > LARGEST_FRAME || !region_has(memory_stack(process, sp), fp) ||
        !memory_read(process, fp, record, sizeof record))
        return false;
    struct position found =
        position_above(process, frame, record[1], fp + sizeof record, TRUST_FRAME_POINTER);
    struct signal_frame signal;
    if (!site_may_be_call(code_call_before(process, found.registers.pc)) &&
        !signal_frame_at(process, fp + sizeof record, &signal))
        return false;
    /* Where the return address is in a register, a frame may keep its record anywhere. */
    found.sp_is_exact = call_pushes(process->arch);
    found.registers.known = 1U << process->arch->sp;
    register_set(&found.registers, process->arch->fp, record[0]);
    if (!found.sp_is_exact)
        place_by_record(process, &found);
    *caller = found;
    return true;
}
